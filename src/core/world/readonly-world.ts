// The read-only worlds that pages, bots, visibility functions and `ctx.rewind` get.
import type { TableLayout } from "../schema/layout.ts";
import { type Plain, unpack } from "../schema/pack.ts";
import { type CellReader, fill, identityOf } from "./entity.ts";
import { type Frame, ID, NO_OWNER, OWNER_CELL, type Row, type Rows, indexOfId } from "./frame.ts";

/** One table of a frame. Each entity object is made when it is first asked for. */
export class ReadonlyEntityTable implements Iterable<Plain> {
  readonly #rows: Rows;
  readonly #make: (row: Row) => Plain;
  readonly #entities: Plain[] = [];

  constructor(rows: Rows, make: (row: Row) => Plain) {
    this.#rows = rows;
    this.#make = make;
  }

  get size(): number {
    return this.#rows.length;
  }

  get(id: number): Plain | undefined {
    return this.#at(indexOfId(this.#rows, id));
  }

  of(seat: number | null): Plain | undefined {
    return this.#at(this.#rows.findIndex((row) => row[OWNER_CELL] === seat && seat !== NO_OWNER));
  }

  *[Symbol.iterator](): Iterator<Plain> {
    for (let place = 0; place < this.#rows.length; place++) yield this.#at(place)!;
  }

  toJSON(): Plain[] {
    return [...this];
  }

  #at(place: number): Plain | undefined {
    return place < 0 ? undefined : (this.#entities[place] ??= this.#make(this.#rows[place]!));
  }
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
    world[table.name] = new ReadonlyEntityTable(frame[index]!, make);
  });
  return Object.freeze(world);
}
