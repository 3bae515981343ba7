import type { FieldType, Packed } from "../codec/field-type.ts";
import type { TableLayout } from "../schema/layout.ts";
import type { Plain } from "../schema/pack.ts";
import { fill, writableCell } from "./entity.ts";
import { FIRST_CELL, type Frame, initialFrame } from "./frame.ts";
import { Slots } from "./slots.ts";
import { EntityTable, worldWithTables } from "./table.ts";

/** The plain objects that `control` and `move` change. */
export interface LiveWorld {
  /** What rules are given as `world`. */
  readonly objects: Plain;
  /** One for each table. The first stands for the world's own fields, and is empty. */
  readonly slots: readonly Slots[];
}

function isEqual(value: unknown, model: unknown): boolean {
  if (!value || !model || typeof model !== "object") return Object.is(value, model);
  // Bytes are quicker to unpack again than to compare.
  if (model instanceof Uint8Array) return false;
  if (!Array.isArray(model)) return isEqual(Object.entries(value), Object.entries(model));
  const items = value as unknown[];
  return items.length === model.length && model.every((item, index) => isEqual(items[index], item));
}

/** A list or a map as a property. Unread, it costs nothing. Read, it is unpacked again only if it or its cell changed. */
function unpackedOnDemand(type: FieldType): (cell: Packed | undefined) => PropertyDescriptor {
  let cell: Packed | undefined;
  let model: { cell: Packed | undefined; value: unknown } | undefined;
  let copy: unknown;
  let current: [unknown] | null;
  const property = {
    get(): unknown {
      if (current) return current[0];
      if (!model || model.cell !== cell) model = { cell, value: writableCell(type, cell) };
      if (!isEqual(copy, model.value)) copy = writableCell(type, cell);
      return (current = [copy])[0];
    },
    set: (value: unknown): void => void (current = [value]),
  };
  return (next) => {
    [cell, current] = [next, null];
    return property;
  };
}

/** The world that a client predicts in. It is loaded afresh for each tick, so it keeps no record of what was touched. */
export class PredictedWorld implements LiveWorld {
  readonly objects: Plain;
  readonly slots: readonly Slots[];
  readonly #fields: TableLayout;
  readonly #onDemand: (ReturnType<typeof unpackedOnDemand> | undefined)[];

  constructor(tables: readonly TableLayout[], nextId: (table: number) => number) {
    this.#fields = tables[0]!;
    this.#onDemand = this.#fields.columns.map(({ type }) => type.children[0] && unpackedOnDemand(type));
    this.slots = tables.map((table) => new Slots(table));
    this.objects = worldWithTables(this.slots, (slots, index) => new EntityTable(slots, () => nextId(index)));
    this.load(initialFrame(tables));
    Object.preventExtensions(this.objects);
  }

  load(frame: Frame): void {
    const row = frame[0]![0]!;
    this.slots.forEach((slots, index) => index && slots.load(frame[index]!));
    fill(this.#fields, row, this.objects, (type, cell) => (type.children[0] ? null : writableCell(type, cell)));
    this.#fields.columns.forEach(({ parents, name }, index) => {
      const property = this.#onDemand[index]?.(row[FIRST_CELL + index]);
      const holder = parents.reduce((object, key) => object[key] as Plain, this.objects);
      if (property) Object.defineProperty(holder, name, property);
    });
  }
}
