import { fail } from "../errors.ts";
import type { TableLayout } from "../schema/layout.ts";
import { type Plain, naming, overlay } from "../schema/pack.ts";
import { captureRow, fill, identityOf, writableCell } from "./entity.ts";
import {
  ID,
  type MutableRow,
  NO_OWNER,
  OWNER_CELL,
  type Row,
  type Rows,
  indexOfId,
  initialRow,
  pathOf,
} from "./frame.ts";

/** Stops a runaway spawn loop well before it exhausts the 128 MB that objects share. */
const MAX_TABLE_ENTITIES = 100_000;
const IDENTITY = ["id", "owner", "key"];

/** What a table holds between two captures. It is apart from the table so that authors cannot reach it. */
export class Slots {
  rows: Rows = [];
  /** The entity objects, by row. Each is made only when it is first asked for. */
  entities: (Plain | undefined)[] = [];
  /** The places of the entities despawned since the last capture. */
  gone = new Set<number>();
  /** Whether `rows` is still a frame's own array, which must not change. */
  shared = true;

  load(rows: Rows): this {
    this.rows = rows;
    this.entities = [];
    this.gone.clear();
    this.shared = true;
    return this;
  }

  writableRows(): Row[] {
    if (this.shared) this.rows = this.rows.slice();
    this.shared = false;
    return this.rows as Row[];
  }

  capture(table: TableLayout): Rows {
    const { entities, gone } = this;
    for (let index = 0; index < entities.length; index++) {
      const entity = entities[index];
      if (!entity || (gone.size > 0 && gone.has(index))) continue;
      const before = this.rows[index]!;
      if (entity.id !== before[ID] || (entity.owner ?? NO_OWNER) !== before[OWNER_CELL]) {
        fail("bad_value", `The id and owner of ${pathOf(table, before[ID])} are read-only. Use give(entity, seat).`);
      }
      const row = captureRow(table, entity, before);
      if (row !== before) this.writableRows()[index] = row;
    }
    if (gone.size > 0) {
      this.entities = Array.from(entities).filter((_, index) => !gone.has(index));
      this.rows = this.rows.filter((_, index) => !gone.has(index));
      gone.clear();
    }
    this.shared = true;
    return this.rows;
  }
}

class BaseTable implements Iterable<Plain> {
  readonly #slots: Slots;
  readonly #make: (row: Row) => Plain;

  constructor(slots: Slots, make: (row: Row) => Plain) {
    this.#slots = slots;
    this.#make = make;
  }

  get size(): number {
    return this.#slots.rows.length - this.#slots.gone.size;
  }

  get(id: number): Plain | undefined {
    return this.#at(indexOfId(this.#slots.rows, id));
  }

  of(seat: number | null): Plain | undefined {
    const { rows, gone } = this.#slots;
    if (seat === NO_OWNER) return undefined;
    return this.#at(rows.findIndex((row, index) => row[OWNER_CELL] === seat && !gone.has(index)));
  }

  *[Symbol.iterator](): Iterator<Plain> {
    for (let index = 0; index < this.#slots.rows.length; index++) {
      const entity = this.#at(index);
      if (entity) yield entity;
    }
  }

  toJSON(): Plain[] {
    return [...this];
  }

  #at(index: number): Plain | undefined {
    const { rows, entities, gone } = this.#slots;
    if (index < 0 || (gone.size > 0 && gone.has(index))) return undefined;
    // Filling the gap keeps the array dense, which keeps it fast.
    while (entities.length <= index) entities.push(undefined);
    return (entities[index] ??= this.#make(rows[index]!));
  }
}

export class EntityTable extends BaseTable {
  readonly #layout: TableLayout;
  readonly #slots: Slots;
  readonly #nextId: () => number;

  constructor(layout: TableLayout, slots: Slots, nextId: () => number) {
    // A misspelt field then throws, where it would otherwise become state that is never stored.
    super(slots, (row) => Object.preventExtensions(fill(layout, row, identityOf(row), writableCell)));
    this.#layout = layout;
    this.#slots = slots;
    this.#nextId = nextId;
  }

  spawn(values: unknown = {}, options?: { owner?: number | null }): Plain {
    const { name, type } = this.#layout;
    // The limit counts entities despawned in this tick. Otherwise a loop that replaces each entity would never end.
    if (this.#slots.rows.length >= MAX_TABLE_ENTITIES)
      fail("too_large", `${name} is at its limit of ${MAX_TABLE_ENTITIES} entities.`);
    // An `owner` among the values is a mistake, unless they are a copy of an entity (with an `id`).
    // Then both are ignored.
    const { id: copied, owner: misplaced } = (values ?? {}) as Plain;
    if (typeof options === "number" || (!options && misplaced !== undefined && !copied))
      fail("bad_value", `${name} takes an owner as in spawn(values, { owner: ctx.seat }).`);
    const owner = this.#checkOwner(options?.owner);
    const id = this.#nextId();
    this.#slots.writableRows().push(initialRow(this.#layout, id, owner));
    return naming(name, "bad_value", () => overlay(type, this.get(id)!, values, IDENTITY));
  }

  despawn(entity: { id: number }): void {
    const index = indexOfId(this.#slots.rows, this.#idOf(entity));
    if (index >= 0) this.#slots.gone.add(index);
  }

  give(entity: { id: number }, seat: number | null): void {
    const live = this.get(this.#idOf(entity));
    if (!live) return;
    const index = indexOfId(this.#slots.rows, entity.id);
    const row = this.#slots.rows[index]!.slice() as MutableRow;
    row[OWNER_CELL] = this.#checkOwner(seat);
    this.#slots.writableRows()[index] = row;
    Object.assign(live, identityOf(row));
  }

  #idOf(entity: { id: number } | undefined): number {
    return entity?.id ?? fail("bad_value", `${this.#layout.name} was given ${JSON.stringify(entity)}, not an entity.`);
  }

  #checkOwner(seat: number | null = null): number {
    const { name, predict } = this.#layout;
    if (seat === null && predict !== "owner") return NO_OWNER;
    if (seat === null || (seat & 255) !== seat)
      fail("bad_value", `${name} needs a seat as owner, as in { owner: ctx.seat }, not ${seat}.`);
    return seat;
  }
}
