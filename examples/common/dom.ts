type Child = Node | string | false | null | undefined;

/** Makes an element. A string becomes a text node, so whatever a player typed stays text. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => typeof child === "string" || child instanceof Node));
  return node;
}

export function button(label: string, onclick: () => void, className = ""): HTMLButtonElement {
  return element("button", { type: "button", className, onclick }, label);
}

export function link(label: string, href: string, className = "button"): HTMLAnchorElement {
  return element("a", { className, href }, label);
}

/** A player's name, isolated so that right-to-left text does not reorder what is around it. */
export function nameTag(name: string): HTMLElement {
  return element("bdi", {}, name);
}

export function dialog(title: string, ...children: Child[]): HTMLElement {
  return element("section", { className: "dialog" }, element("h2", {}, title), ...children);
}

export function row(...children: Child[]): HTMLElement {
  return element("div", { className: "row" }, ...children);
}

/** The bar at the top of a page, with the way back to the front page. */
export function topBar(title: string, ...children: Child[]): HTMLElement {
  const home = element("a", { className: "home", href: "/", target: "_top" }, "edgetick");
  return element("header", { className: "bar" }, home, element("span", { className: "title" }, title), ...children);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
