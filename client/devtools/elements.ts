/** Makes an element. A string becomes a text node, so a game's state is never read as markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export interface Reading {
  readonly row: HTMLElement;
  readonly value: HTMLElement;
}

/** A name with a value beside it. */
export function reading(name: string): Reading {
  // An <output> is announced on every change unless it is told not to be.
  const value = element("output", { ariaLabel: name, ariaLive: "off" });
  return { row: element("div", { className: "row" }, element("span", {}, name), value), value };
}

export function toggle(name: string, checked: boolean, onChange: (checked: boolean) => void): HTMLElement {
  const box = element("input", { type: "checkbox", checked, onchange: () => onChange(box.checked) });
  return element("label", {}, box, name);
}
