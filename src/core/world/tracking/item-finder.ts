/** How far ahead the next item is always looked for. */
const NEARBY_ITEMS = 4;

/** Finds a list's objects, in order, among those that it held before. No place is given twice. */
export class ItemFinder {
  readonly #before: readonly unknown[];
  #next = 0;
  #misses = 0;

  constructor(before: readonly unknown[]) {
    this.#before = before;
  }

  /** The item's old place, or -1. It may miss one that has moved far, which then only costs a copy. */
  find(item: unknown): number {
    const before = this.#before;
    const end = Math.min(before.length, this.#next + NEARBY_ITEMS);
    let found = this.#next;
    while (found < end && before[found] !== item) found++;
    // All the rest is searched at the first, second, fourth, eighth... miss, which bounds the work on a new list.
    if (found >= end) found = (this.#misses & ++this.#misses) === 0 ? before.indexOf(item, end) : -1;
    if (found >= 0) this.#next = found + 1;
    return found;
  }

  pass(count: number): void {
    this.#next += count;
  }
}
