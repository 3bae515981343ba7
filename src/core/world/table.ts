// A table of entities as rules use it.
import { fail } from "../errors.ts";
import { type Plain, naming, overlay } from "../schema/pack.ts";
import { identityOf } from "./entity.ts";
import { type MutableRow, NO_OWNER, OWNER_CELL, indexOfId, initialRow } from "./frame.ts";
import type { Slots } from "./slots.ts";
import { addTeleports } from "./teleports.ts";

/** Stops a runaway spawn loop well before it exhausts the 128 MB that objects share. */
const MAX_TABLE_ENTITIES = 100_000;
const IDENTITY = ["id", "owner", "key"];

export class EntityTable implements Iterable<Plain> {
  readonly #slots: Slots;
  readonly #nextId: () => number;

  constructor(slots: Slots, nextId: () => number) {
    this.#slots = slots;
    this.#nextId = nextId;
  }

  get size(): number {
    return this.#slots.rows.length - this.#slots.gone.size;
  }

  get(id: number): Plain | undefined {
    return this.#slots.handOut(indexOfId(this.#slots.rows, id));
  }

  of(seat: number | null): Plain | undefined {
    return seat === NO_OWNER ? undefined : this.#slots.handOut(this.#slots.placeOwnedBy(seat));
  }

  *[Symbol.iterator](): Iterator<Plain> {
    for (let place = 0; place < this.#slots.rows.length; place++) {
      const entity = this.#slots.handOut(place);
      if (entity) yield entity;
    }
  }

  toJSON(): Plain[] {
    return [...this];
  }

  spawn(values: unknown = {}, options?: { owner?: number | null }): Plain {
    const slots = this.#slots;
    const { name, type } = slots.table;
    const place = slots.rows.length;
    // The limit counts entities despawned in this tick. Otherwise a loop that replaces each entity would never end.
    if (place >= MAX_TABLE_ENTITIES) fail("too_large", `${name} is at its limit of ${MAX_TABLE_ENTITIES} entities.`);
    slots.put(place, initialRow(slots.table, this.#nextId(), options?.owner ?? NO_OWNER));
    return naming(name, "bad_value", () => overlay(type, slots.handOut(place)!, values, IDENTITY));
  }

  despawn(entity: { id: number }): void {
    const place = this.#placeOf(entity);
    if (place >= 0) this.#slots.remove(place);
  }

  give(entity: { id: number }, seat: number | null): void {
    const place = this.#placeOf(entity);
    const live = this.#slots.handOut(place);
    if (!live) return;
    const row = this.#slots.rows[place]!.slice() as MutableRow;
    row[OWNER_CELL] = seat ?? NO_OWNER;
    this.#slots.put(place, row);
    Object.assign(live, identityOf(row));
  }

  teleport(entity: { id: number }): void {
    const slots = this.#slots;
    const place = this.#placeOf(entity);
    if (slots.handOut(place)) slots.put(place, addTeleports(slots.table, slots.rows[place]!, 1));
  }

  #placeOf(entity: { id: number }): number {
    return indexOfId(this.#slots.rows, entity.id);
  }
}

/** What rules are given as `world`, so far with its tables alone. The first slots are those of its own fields. */
export function worldWithTables(
  slots: readonly Slots[],
  makeTable: (slots: Slots, index: number) => EntityTable,
): Plain {
  const world: Plain = {};
  slots.forEach((one, index) => {
    if (index > 0) Object.defineProperty(world, one.table.name, { value: makeTable(one, index), enumerable: true });
  });
  return world;
}
