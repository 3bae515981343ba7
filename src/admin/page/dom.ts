// Builds and updates elements. Strings only ever become text nodes, so a player's text stays text.

export type Child = Node | string | number | null | undefined | false | readonly Child[];
/** A function is the listener of the event with that name. False leaves an attribute out. */
type Attributes = Record<string, string | number | boolean | undefined | ((event: never) => unknown)>;

function nodesOf(child: Child): Node[] {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  if (child instanceof Node) return [child];
  return typeof child === "string" || typeof child === "number" ? [new Text(String(child))] : [];
}

function filled<Made extends Element>(element: Made, attributes: Attributes, children: Child): Made {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value as EventListener);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...nodesOf(children));
  return element;
}

export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return filled(document.createElement(tag), attributes, children);
}

export function svg(tag: keyof SVGElementTagNameMap, attributes: Attributes, ...children: Child[]): SVGElement {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const keyOf = (node: Node): string | null => (node instanceof Element ? node.getAttribute("data-key") : null);

/**
 * Makes an element's children match these. Elements stay where they can, so a refresh keeps the focus and the selection.
 * They keep their old listeners too, so give a `data-key` to any element whose listeners depend on its data.
 */
export function update(parent: Element, ...children: Child[]): void {
  const wanted = nodesOf(children);
  const keys = new Set(wanted.map(keyOf));
  for (const old of [...parent.children]) if (keyOf(old) !== null && !keys.has(keyOf(old))) old.remove();
  wanted.forEach((next, index) => {
    const old = parent.childNodes[index] ?? null;
    if (old?.nodeName !== next.nodeName || keyOf(old) !== keyOf(next)) parent.insertBefore(next, old);
    else if (old instanceof Element && next instanceof Element) {
      for (const name of old.getAttributeNames()) if (!next.hasAttribute(name)) old.removeAttribute(name);
      for (const { name, value } of next.attributes)
        if (old.getAttribute(name) !== value) old.setAttribute(name, value);
      update(old, [...next.childNodes]);
    } else if (old.nodeValue !== next.nodeValue) old.nodeValue = next.nodeValue;
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild!.remove();
}
