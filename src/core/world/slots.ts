import type { TableLayout } from "../schema/layout.ts";
import type { Plain } from "../schema/pack.ts";
import { captureRow, fill, identityOf, writableCell } from "./entity.ts";
import { OWNER_CELL, type Row, type Rows } from "./frame.ts";

/**
 * What a table holds between two captures. It is apart from the table so that authors cannot reach it.
 * A row keeps its place until the next capture: spawns are appended, and despawns only marked.
 */
export class Slots {
  readonly table: TableLayout;
  rows: Rows = [];
  /** The entity objects, by place. Each is made only when it is first asked for. */
  entities: (Plain | undefined)[] = [];
  /** The places of the entities despawned since the last capture. */
  readonly gone = new Set<number>();
  /** Whether `rows` is still a frame's own array, which must not change. */
  protected isShared = true;

  constructor(table: TableLayout) {
    this.table = table;
  }

  load(rows: Rows): void {
    this.rows = rows;
    this.entities = [];
    this.gone.clear();
    this.isShared = true;
  }

  /** Gives the rules the entity in a place. Undefined if there is none, or it has despawned. */
  handOut(place: number): Plain | undefined {
    const { entities, gone } = this;
    if (place < 0 || (gone.size > 0 && gone.has(place))) return undefined;
    // Filling the gap keeps the array dense, which keeps it fast.
    while (entities.length <= place) entities.push(undefined);
    // A misspelt field then throws, where it would otherwise become state that is never stored.
    return (entities[place] ??= Object.preventExtensions(this.make(place)));
  }

  /** The place of the first entity that a seat owns, or -1. */
  placeOwnedBy(seat: number | null, from = 0): number {
    const { rows, gone } = this;
    for (let place = from; place < rows.length; place++)
      if (rows[place]![OWNER_CELL] === seat && !gone.has(place)) return place;
    return -1;
  }

  /** Replaces a row, or in the place after the last, adds one. */
  put(place: number, row: Row): void {
    // A copy has no room to spare, so adding to it would copy it again.
    if (this.isShared) this.rows = place < this.rows.length ? this.rows.slice() : this.rows.concat([row]);
    this.isShared = false;
    (this.rows as Row[])[place] = row;
  }

  remove(place: number): void {
    this.gone.add(place);
  }

  /** The rows as the entities now stand. The slots must be loaded again afterwards. */
  capture(): Rows {
    this.entities.forEach((entity, place) => {
      if (!entity || this.gone.has(place)) return;
      const before = this.rows[place]!;
      const row = captureRow(this.table, entity, before);
      if (row !== before) this.put(place, row);
    });
    return this.gone.size > 0 ? this.rows.filter((_, place) => !this.gone.has(place)) : this.rows;
  }

  protected make(place: number): Plain {
    const row = this.rows[place]!;
    return fill(this.table, row, identityOf(row), writableCell);
  }
}
