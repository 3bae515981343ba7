// The read-only worlds that pages, bots, visibility functions and `ctx.rewind` get.
import type { TableLayout } from "../schema/layout.ts";
import { type Plain, unpack } from "../schema/pack.ts";
import { changesBetween } from "./change-set.ts";
import { type CellReader, fill, identityOf } from "./entity.ts";
import { type Frame, ID, OWNER_CELL, type Row, type Rows, indexOfId } from "./frame.ts";
import { patchRows } from "./patch-rows.ts";

/** One table of a frame. */
export interface ReadonlyEntityTable extends Iterable<Plain> {
  get(id: number): Plain | undefined;
}

/** By row. One that has not been asked for yet is null or missing. */
type Entities = (Plain | null)[];
type KeyOf = (id: number) => number;

/** Makes a read-only world over a frame. With `keyOf` it is a view, whose entities have keys and are not frozen. */
export type WorldReader = (frame: Frame, keyOf?: KeyOf) => Plain;

/** Freezes all but bytes, which cannot be frozen. */
export function deepFreeze(value: unknown): unknown {
  if (value && typeof value === "object" && !(value instanceof Uint8Array))
    for (const part of Object.values(Object.freeze(value))) deepFreeze(part);
  return value;
}

/** The frozen value of each list and map, and of each item in them, so that only what changes is unpacked again. */
const unpacked = /* @__PURE__ */ new WeakMap<object, unknown>();

const readonlyCell: CellReader = (type, cell) => {
  if (cell === undefined) return undefined;
  if (!cell || typeof cell !== "object") return unpack(type, cell);
  let value = unpacked.get(cell);
  if (value) return value;
  unpacked.set(cell, (value = unpack(type, cell, readonlyCell)));
  return value instanceof Uint8Array ? value : Object.freeze(value);
};

export function readEntity(table: TableLayout, row: Row, key?: number): Plain {
  // V8's `Object.assign` copies an object that began as `{}`, as a view does, three times as fast as any other.
  const entity: Plain = {};
  ({ id: entity.id, owner: entity.owner } = identityOf(row));
  if (key !== undefined) entity.key = key;
  fill(table, row, entity, readonlyCell);
  return key === undefined ? Object.freeze(entity) : entity;
}

function toArray(this: Iterable<Plain>): Plain[] {
  return [...this];
}

/** Reads one table, frame after frame. Entity objects are made when first asked for, and kept while their rows are. */
function createTableReader(table: TableLayout): (rows: Rows, keyOf?: KeyOf) => ReadonlyEntityTable {
  // A nested object is never frozen, so two worlds cannot share one.
  const nests = table.type.children.some(({ kind }) => kind === "struct");
  let keptRows: Rows = [];
  let kept: Entities = [];
  let ownedRows: Rows = [];
  /** By seat, the place in `ownedRows` of its first entity. */
  let firstOwned: number[] = [];

  const keptFor = (rows: Rows): Entities => {
    kept = patchRows(keptRows, changesBetween(keptRows, rows)!, (_, now) => now && null, kept) as Entities;
    keptRows = rows;
    return kept;
  };
  const placeOwned = (rows: Rows, seat: number): number | undefined => {
    // The places hold until an entity spawns, despawns or changes hands.
    if (changesBetween(ownedRows, rows)!.some(({ old, now }) => old?.[OWNER_CELL] !== now?.[OWNER_CELL])) {
      firstOwned = [];
      rows.forEach((row, place) => row[OWNER_CELL] < 0 || (firstOwned[row[OWNER_CELL]] ??= place));
    }
    ownedRows = rows;
    return firstOwned[seat];
  };

  return (rows, keyOf) => {
    let entities: Entities | undefined;
    const made = (): Entities => (entities ??= keyOf || nests ? [] : keptFor(rows));
    const make = (place: number, originals?: Entities): Plain => {
      const row = rows[place]!;
      if (!originals) return readEntity(table, row, keyOf?.(row[ID]));
      const copy = Object.assign({}, (originals[place] ??= readEntity(table, row, 0)));
      copy.key = keyOf!(row[ID]);
      return copy;
    };
    const at = (place = -1): Plain | undefined => (place < 0 ? undefined : (made()[place] ??= make(place)));
    const all = (): Iterator<Plain | null> => {
      const list = made();
      // A page may write to a view's entities, so it gets copies of the kept ones.
      const originals = keyOf && !nests ? keptFor(rows) : undefined;
      // Making them all first lets the caller's loop run on an array's own iterator, which is the quickest by far.
      for (let place = 0; place < rows.length; place++) list[place] ??= make(place, originals);
      return list.values();
    };
    // The methods are closures, which work behind a Proxy. Only `entities` is enumerable, so that
    // `structuredClone` and a test's deep comparison find the data and nothing else.
    return Object.defineProperties({} as ReadonlyEntityTable, {
      size: { value: rows.length },
      get: { value: (id: number) => at(indexOfId(rows, id)) },
      of: { value: (seat: number) => at(placeOwned(rows, seat)) },
      [Symbol.iterator]: { value: all },
      toJSON: { value: toArray },
      entities: { get: toArray, enumerable: true },
    });
  };
}

/** A reader reuses the work of its earlier worlds, so keep one for each series of frames: all views, or none. */
export function createWorldReader(tables: readonly TableLayout[]): WorldReader {
  const readers = tables.map(createTableReader);
  return (frame, keyOf) => {
    const world = fill(tables[0]!, frame[0]![0]!, {}, readonlyCell);
    tables.forEach(({ name }, index) => {
      if (index > 0) world[name] = readers[index]!(frame[index]!, keyOf);
    });
    return Object.freeze(world);
  };
}
