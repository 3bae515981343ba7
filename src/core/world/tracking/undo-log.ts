// Takes back a refused command, at the cost of what the command was handed.
// Capturing a frame before it would be simpler, but would round and check values that a later rule may still correct.
import type { Plain } from "../../schema/pack.ts";

function restoreArray(array: unknown[], items: readonly unknown[]): void {
  array.length = items.length;
  for (let index = 0; index < items.length; index++) array[index] = items[index];
}

function restoreObject(object: Plain, fields: Plain): void {
  const keys = Object.keys(object);
  const wanted = Object.keys(fields);
  if (keys.length === wanted.length && keys.every((key, index) => key === wanted[index]))
    return void Object.assign(object, fields);
  // Rules can see the order of a map's keys, so that is restored too.
  for (const key of keys) Reflect.deleteProperty(object, key);
  Object.defineProperties(object, Object.getOwnPropertyDescriptors(fields));
}

/** Objects are restored in place, so whatever referred to one another before the command still does after it. */
export class UndoLog {
  readonly #steps: (() => void)[] = [];
  readonly #saved = new Set<object>();

  /** Steps are undone in reverse order. */
  add(step: () => void): void {
    this.#steps.push(step);
  }

  /** True only the first time that it is asked about `thing`. */
  isFirstSight(thing: object): boolean {
    const { size } = this.#saved;
    return this.#saved.add(thing).size > size;
  }

  hasSeen(thing: object): boolean {
    return this.#saved.has(thing);
  }

  /** Saves a value and all that can be reached from it. */
  save(value: unknown): void {
    if (!value || typeof value !== "object" || !this.isFirstSight(value)) return;
    if (value instanceof Uint8Array) {
      const bytes = new Uint8Array(value);
      return this.add(() => value.set(bytes));
    }
    const copy = Array.isArray(value) ? (value as unknown[]).slice() : Object.values(value);
    // Frozen objects, such as the roster, cannot have changed, though what they hold can.
    if (!Object.isFrozen(value)) {
      const fields = Array.isArray(value) ? null : { ...value };
      this.add(() => (fields ? restoreObject(value as Plain, fields) : restoreArray(value as unknown[], copy)));
    }
    for (let index = 0; index < copy.length; index++) if (typeof copy[index] === "object") this.save(copy[index]);
  }

  undo(): void {
    while (this.#steps.length > 0) this.#steps.pop()!();
  }
}
