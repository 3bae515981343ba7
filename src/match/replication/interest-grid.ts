// Interest management on a grid: each seat sees the rows in the cells around its own entity.
import type { AnyGrid } from "../../core/game/rules.ts";
import type { TableLayout } from "../../core/schema/layout.ts";
import { type Frame, ID, OWNER_CELL, type Row, type Rows } from "../../core/world/frame.ts";
import { Centres } from "./grid-centres.ts";
import { Locator } from "./grid-locator.ts";
import { GridTable } from "./grid-table.ts";

const NO_ROWS: Rows = [];

/** One grid over a match's frames. A tick costs the rows that changed, and a seat that changes its cell what it sees. */
export class InterestGrid {
  readonly #around: number;
  readonly #centres = new Centres();
  readonly #tables: readonly (GridTable | undefined)[];
  #frame: Frame = [];
  /** By table and then by seat: what it owns outside its cells. */
  #ownedOutside: (readonly (Rows | undefined)[] | undefined)[] = [];

  constructor(grid: AnyGrid, tables: readonly TableLayout[]) {
    this.#around = tables.findIndex(({ name }) => name === grid.around);
    this.#tables = tables.map((table) => {
      const locator = Locator.of(grid, table);
      return locator && new GridTable(locator, this.#centres);
    });
  }

  /** Whether a table's entities have a position or bounds. `holds` and `rowsFor` are only for such tables. */
  covers(table: number): boolean {
    return this.#tables[table] !== undefined;
  }

  /** Moves the grid to this frame. The other methods then answer for it. */
  moveTo(frame: Frame): this {
    if (frame === this.#frame) return this;
    this.#frame = frame;
    this.#ownedOutside = [];
    const { owned, locator } = this.#table(this.#around);
    const firstOwned: (Row | undefined)[] = [];
    for (const row of owned) firstOwned[row[OWNER_CELL]] ??= row;
    this.#centres.follow(firstOwned, locator);
    return this;
  }

  /** Seats with the same number see the same cells. It is 0 for those that see none. */
  groupOf(seat: number): number {
    return (this.#centres.of(seat)?.slot ?? -1) + 1;
  }

  holds(seat: number, table: number, row: Row): boolean {
    return this.#centres.of(seat)?.sees(row, this.#tables[table]!.locator) ?? false;
  }

  /** The rows in a seat's cells and those that it owns. Seats that get the same rows usually get the same array. */
  rowsFor(seat: number, table: number): Rows {
    const centre = this.#centres.of(seat);
    const near = centre ? this.#table(table).rowsNear(centre) : NO_ROWS;
    const outside = (this.#ownedOutside[table] ??= this.#findOwnedOutside(table));
    const own = seat >= 0 && seat < outside.length ? outside[seat] : undefined;
    return own ? near.concat(own).sort((a, b) => a[ID] - b[ID]) : near;
  }

  #table(index: number): GridTable {
    return this.#tables[index]!.moveTo(this.#frame[index]!);
  }

  #findOwnedOutside(table: number): (Rows | undefined)[] {
    const bySeat: (Row[] | undefined)[] = [];
    for (const row of this.#table(table).owned)
      if (!this.holds(row[OWNER_CELL], table, row)) (bySeat[row[OWNER_CELL]] ??= []).push(row);
    return bySeat;
  }
}
