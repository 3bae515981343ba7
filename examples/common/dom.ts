export type Child = Node | string | false | null | undefined;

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

/** Names a node for `patch`. A node needs a key if its neighbours come and go. */
export function keyed(key: string, node: HTMLElement): HTMLElement {
  node.dataset.key = key;
  return node;
}

const keyOf = (node: Node): string => `${node.nodeName} ${(node as HTMLElement).dataset?.key ?? ""}`;

/** Gives `parent` these children, but keeps the nodes that it has. So a redraw takes no focus, scroll or click. */
export function patch(parent: Element, children: readonly Child[]): void {
  const spare = [...parent.childNodes];
  const nodes = children.flatMap((child): Node[] => {
    if (!child) return [];
    const wanted = typeof child === "string" ? new Text(child) : child;
    const index = spare.findIndex((node) => keyOf(node) === keyOf(wanted));
    return [index < 0 ? wanted : update(spare.splice(index, 1)[0]!, wanted)];
  });
  for (const node of spare) node.remove();
  nodes.forEach((node, index) => {
    if (parent.childNodes[index] !== node) parent.insertBefore(node, parent.childNodes[index] ?? null);
  });
}

function update(node: Node, wanted: Node): Node {
  if (node instanceof HTMLElement && wanted instanceof HTMLElement) {
    for (const name of node.getAttributeNames()) if (!wanted.hasAttribute(name)) node.removeAttribute(name);
    for (const { name, value } of wanted.attributes) node.setAttribute(name, value);
    node.onclick = wanted.onclick;
    patch(node, [...wanted.childNodes]);
  } else if (node.nodeValue !== wanted.nodeValue) node.nodeValue = wanted.nodeValue;
  return node;
}

/** Whole seconds as "2:05". */
export function clockText(seconds: number): string {
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
