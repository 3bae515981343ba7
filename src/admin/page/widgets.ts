// The parts that several pages use.
import { messageOf } from "../../core/errors.ts";
import type { Page } from "../../matchmaking/answers.ts";
import { download, matchPath } from "./api.ts";
import { type Child, h, update } from "./dom.ts";
import { duration, moment } from "./format.ts";
import { type ViewContext, addressOf } from "./view.ts";

const TOAST_MS = 5000;
let toastTimer: number | undefined;

export function toast(text: string): void {
  const element = document.querySelector("#toast")!;
  element.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.textContent = ""), TOAST_MS);
}

/** Text that a player chose. It is isolated, so right-to-left marks in it cannot reorder its neighbours. */
export const playersText = (text: string | null): Child => h("bdi", {}, text);

export const badge = (text: string, tone = text): Child => h("span", { class: `badge ${tone}` }, text);

export const muted = (...text: Child[]): Child => h("span", { class: "muted" }, text);

export const ago = (atMs: number): Child =>
  h("time", { title: moment(atMs) }, `${duration(Math.round((Date.now() - atMs) / 1000) * 1000)} ago`);

export const matchLink = (game: string, code: string): Child =>
  h("a", { class: "code", href: addressOf("match", { game, code }) }, code);

export const playerLink = (id: string, name = id): Child =>
  h("a", { href: addressOf("player", { id }) }, playersText(name));

export function button(label: string, click: () => unknown, attributes: Record<string, string | boolean> = {}): Child {
  const run = async (): Promise<unknown> => click();
  const guarded = (): Promise<unknown> => run().catch((error: unknown) => toast(messageOf(error)));
  return h("button", { type: "button", "data-key": label, ...attributes, click: guarded }, label);
}

export function replayButton(game: string, code: string, matchId: string): Child {
  return button("Download replay", () =>
    download(`${matchPath(game, code)}/replay`, { matchId }, `${game}-${code}.replay`),
  );
}

export const card = (title: Child, ...children: Child[]): HTMLElement =>
  h("section", { class: "card" }, h("h2", {}, title), children);

export const facts = (entries: Record<string, Child>): Child =>
  h(
    "dl",
    { class: "facts" },
    Object.entries(entries).map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );

/** `columns` gives each heading its cell. On a phone, a row becomes a block with the headings as labels. */
export function table<Row>(
  rows: readonly Row[],
  keyOf: (row: Row) => string,
  ifEmpty: string,
  columns: Record<string, (row: Row) => Child>,
): Child {
  if (rows.length === 0) return h("p", { class: "empty" }, ifEmpty);
  const cells = (row: Row): Child =>
    Object.entries(columns).map(([label, cell]) => h("td", { "data-label": label }, cell(row)));
  return h(
    "table",
    {},
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        Object.keys(columns).map((label) => h("th", { scope: "col" }, label)),
      ),
    ),
    h(
      "tbody",
      {},
      rows.map((row) => h("tr", { "data-key": keyOf(row) }, cells(row))),
    ),
  );
}

/** Keeps a control's value in the page's address, so that a reload or a shared link shows the same. */
export function setQuery({ query, refresh }: ViewContext, name: string, value: string): void {
  if (value) query.set(name, value);
  else query.delete(name);
  history.replaceState(null, "", addressOf(location.hash.slice(2).split("?")[0]!, Object.fromEntries(query)));
  refresh();
}

/** A choice for one part of the query. `all` names the choice of none. */
export function filter(context: ViewContext, name: string, all: string, choices: readonly string[]): Child {
  const options = choices.map((value) => h("option", { selected: context.query.get(name) === value }, value));
  const change = (): void => setQuery(context, name, select.value);
  const select = h("select", { "aria-label": name, change }, h("option", { value: "" }, all), options);
  return select;
}

/** A list that is read a page at a time. `load` reads the current page again. */
export class Pager<Item> {
  readonly element = h("div", {});
  readonly #read: (cursor: string | undefined) => Promise<Page<Item>>;
  readonly #draw: (items: Item[]) => Child;
  /** The cursors that led to the current page. */
  #trail: string[] = [];
  #loads = 0;

  constructor(read: (cursor: string | undefined) => Promise<Page<Item>>, draw: (items: Item[]) => Child) {
    this.#read = read;
    this.#draw = draw;
  }

  rewind(): void {
    this.#trail = [];
  }

  async load(): Promise<void> {
    const load = ++this.#loads;
    const page = await this.#read(this.#trail.at(-1));
    if (load === this.#loads) this.show(page);
  }

  show({ items, cursor }: Page<Item>): void {
    const trail = this.#trail;
    const turn = (label: string, to: string[] | null): Child =>
      button(label, () => ((this.#trail = to!), this.load()), { disabled: !to, "data-key": `${label} ${to?.at(-1)}` });
    const turns = [
      turn("Previous", trail.length > 0 ? trail.slice(0, -1) : null),
      turn("Next", cursor ? [...trail, cursor] : null),
    ];
    update(
      this.element,
      this.#draw(items),
      (cursor !== null || trail.length > 0) && h("div", { class: "actions" }, turns),
    );
  }
}
