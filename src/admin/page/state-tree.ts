import { type Child, h, update } from "./dom.ts";
import { plural, whole } from "./format.ts";
import { muted, playersText } from "./widgets.ts";

/** An open list draws this many items, and as many more on each request. */
const ITEMS_AT_ONCE = 100;
/** Longer than a line, which ends in an ellipsis. */
const PREVIEW_LENGTH = 200;

interface Cut {
  readonly path: string;
  readonly shown: number;
  readonly total: number;
}

/** Shows plain data as a tree. Only open branches are drawn, and they stay open as the data changes. */
export class StateTree {
  readonly element = h("div", { class: "tree" });
  /** How many items each open branch shows. */
  readonly #open: Map<string, number>;
  #data: Record<string, unknown> = {};
  #cuts: readonly Cut[] = [];

  constructor(open: readonly string[]) {
    this.#open = new Map(open.map((path) => [path, ITEMS_AT_ONCE]));
  }

  show(data: Record<string, unknown>, cuts: readonly Cut[]): void {
    [this.#data, this.#cuts] = [data, cuts];
    update(
      this.element,
      Object.entries(data).map(([name, value]) => this.#branch(name, value, name)),
    );
  }

  #setOpen(path: string, count: number): void {
    if (count > 0) this.#open.set(path, count);
    else this.#open.delete(path);
    this.show(this.#data, this.#cuts);
  }

  #branch(name: string, value: unknown, path: string): Child {
    const label = h("bdi", { class: "name" }, name);
    const cut = this.#cuts.find((one) => one.path === path);
    const cutNote = cut && h("span", { class: "badge waiting" }, `first ${whole(cut.shown)} of ${whole(cut.total)}`);
    const entries = typeof value === "object" && value !== null ? Object.entries(value) : [];
    if (entries.length === 0)
      return h(
        "div",
        { class: "leaf", "data-key": `leaf ${path}` },
        label,
        h("bdi", { class: typeof value }, JSON.stringify(value)),
        cutNote,
      );

    const isList = Array.isArray(value);
    const count = this.#open.get(path) ?? 0;
    const toggle = (): void => this.#setOpen(path, this.#open.has(path) ? 0 : ITEMS_AT_ONCE);
    const more = (): void => this.#setOpen(path, this.#open.get(path)! + ITEMS_AT_ONCE);
    const preview =
      count === 0 && muted(playersText(JSON.stringify(isList ? value.slice(0, 30) : value).slice(0, PREVIEW_LENGTH)));
    const size = isList && !cut && h("span", { class: "size" }, plural(entries.length, "item"));
    return h(
      "div",
      { "data-key": path },
      h("button", { type: "button", "aria-expanded": String(count > 0), click: toggle }, label, size, cutNote, preview),
      count > 0 &&
        h(
          "div",
          { class: "branch" },
          entries
            .slice(0, count)
            .map(([key, child]) => this.#branch(key, child, isList ? `${path}[${key}]` : `${path}.${key}`)),
          entries.length > count &&
            h("button", { type: "button", class: "more", "data-key": "more", click: more }, "Show more"),
        ),
    );
  }
}
