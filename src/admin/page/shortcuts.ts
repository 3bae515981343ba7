import { addressOf } from "./view.ts";

function moveInRows(step: number): void {
  const links = [...document.querySelectorAll("main tbody tr")].flatMap((row) => row.querySelector("a") ?? []);
  const at = links.findIndex((link) => link.closest("tr")!.contains(document.activeElement));
  links[Math.max(0, Math.min(links.length - 1, at + step))]?.focus();
}

function focusSearch(): void {
  const find = (): HTMLInputElement | null => document.querySelector("main input[type=search]");
  if (find()) return find()!.select();
  addEventListener("hashchange", () => find()?.select(), { once: true });
  location.hash = addressOf("matches");
}

/** 1 to 5 open a page, / searches, and j and k move through a table. The down arrow leaves a search for its results. */
export function onKey(event: KeyboardEvent): void {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || !(target instanceof Element) || target.closest("dialog"))
    return;
  const tab = /^\d$/.test(key) ? document.querySelectorAll<HTMLElement>("nav a")[Number(key) - 1] : undefined;
  const actions: Record<string, (() => void) | undefined> = target.matches("input, select, textarea")
    ? { ArrowDown: target.matches("[type=search]") ? () => moveInRows(1) : undefined }
    : { "/": focusSearch, j: () => moveInRows(1), k: () => moveInRows(-1), ...(tab && { [key]: () => tab.click() }) };
  if (!actions[key]) return;
  event.preventDefault();
  actions[key]();
}
