import type { TableLayout } from "../schema/layout.ts";
import { type Plain, unpack } from "../schema/pack.ts";
import { type CellReader, captureRow, fill, identityOf, writableCell } from "./entity.ts";
import { type Frame, ID, type Row, initialFrame } from "./frame.ts";
import { EntityTable, ReadonlyEntityTable, Slots } from "./table.ts";

/** The plain objects that rules change. `load` fills them from a frame, and `captureWorld` makes a frame of them. */
export class LiveWorld {
  /** What rules are given as `world`. */
  readonly objects: Plain = {};
  /** One for each table. The first holds the row of the world's own fields. */
  readonly slots: readonly Slots[];
  readonly #tables: readonly TableLayout[];

  constructor(tables: readonly TableLayout[], nextId: (table: number) => number) {
    this.#tables = tables;
    this.slots = tables.map(() => new Slots());
    tables.forEach((table, index) => {
      if (index === 0) return;
      const value = new EntityTable(table, this.slots[index]!, () => nextId(index));
      Object.defineProperty(this.objects, table.name, { value, enumerable: true });
    });
    this.load(initialFrame(tables));
    Object.preventExtensions(this.objects);
  }

  load(frame: Frame): void {
    this.slots.forEach((slots, index) => slots.load(frame[index]!));
    fill(this.#tables[0]!, frame[0]![0]!, this.objects, writableCell);
  }
}

/** Rounds every object's fields to their steps, and returns the frame. It throws `InvalidValue`. */
export function captureWorld(tables: readonly TableLayout[], { slots, objects }: LiveWorld): Frame {
  const globals = slots[0]!;
  const row = captureRow(tables[0]!, objects, globals.rows[0]!);
  if (row !== globals.rows[0]) globals.load([row]);
  return slots.map((one, index) => (index === 0 ? one.rows : one.capture(tables[index]!)));
}

export function deepFreeze(value: unknown): unknown {
  if (value && typeof value === "object") for (const part of Object.values(Object.freeze(value))) deepFreeze(part);
  return value;
}

/** Caches unpacked values, so that an unchanged list is not unpacked again for every drawn frame. */
const unpacked = /* @__PURE__ */ new WeakMap<object, unknown>();

const readonlyCell: CellReader = (type, cell) => {
  if (cell === undefined) return undefined;
  if (!cell || typeof cell !== "object") return unpack(type, cell);
  if (!unpacked.has(cell)) unpacked.set(cell, deepFreeze(unpack(type, cell)));
  return unpacked.get(cell);
};

export function readEntity(table: TableLayout, row: Row, key?: number): Plain {
  const entity = identityOf(row);
  if (key !== undefined) entity.key = key;
  fill(table, row, entity, readonlyCell);
  // A view's entities are made for one drawing, so freezing them would protect nothing.
  return key === undefined ? Object.freeze(entity) : entity;
}

/** A read-only world over a frame. With `keyOf` it is a view, whose entities have keys. */
export function readWorld(tables: readonly TableLayout[], frame: Frame, keyOf?: (id: number) => number): Plain {
  const world = fill(tables[0]!, frame[0]![0]!, {}, readonlyCell);
  tables.forEach((table, index) => {
    if (index === 0) return;
    const make = (row: Row): Plain => readEntity(table, row, keyOf?.(row[ID]));
    world[table.name] = new ReadonlyEntityTable(new Slots().load(frame[index]!), make);
  });
  return Object.freeze(world);
}
