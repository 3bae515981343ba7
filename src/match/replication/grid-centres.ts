// Where the viewers of an interest grid are, and which of them are near a row.
import type { Row } from "../../core/world/frame.ts";
import { type CellBox, type CellKey, cellsOf, overlaps, widen } from "./grid-cells.ts";
import type { Locator } from "./grid-locator.ts";

/** What is seen from an entity: its cells, and those beside them. Seats whose entities fill the same cells share one. */
export class Centre {
  readonly key: CellKey;
  readonly box: CellBox;
  /** Null if there are too many to list. */
  readonly cells: ReadonlySet<CellKey> | null;
  /** A small number that no other centre has at present. */
  readonly slot: number;

  constructor(row: Row, locator: Locator, slot: number) {
    this.key = locator.keyOf(row);
    this.box = widen(locator.boxOf(row));
    const cells = cellsOf(this.box);
    this.cells = cells && new Set(cells);
    this.slot = slot;
  }

  sees(row: Row, locator: Locator): boolean {
    if (this.cells && !locator.hasBounds) return this.cells.has(locator.keyOf(row));
    return overlaps(this.box, locator.boxOf(row));
  }
}

const NO_CENTRES: readonly Centre[] = [];

/** Each seat's centre. One lasts as long as a seat is in its cells, so what was selected for it stays of use. */
export class Centres {
  /** By slot. */
  readonly all: (Centre | undefined)[] = [];
  readonly #bySeat: (Centre | undefined)[] = [];
  readonly #byNearCell = new Map<CellKey, readonly Centre[]>();
  /** Those whose cells are too many to list. */
  #unlisted: readonly Centre[] = [];

  of(seat: number): Centre | undefined {
    return seat >= 0 && seat < this.#bySeat.length ? this.#bySeat[seat] : undefined;
  }

  /** The centres that see a row. */
  near(row: Row, locator: Locator): readonly Centre[] {
    if (locator.hasBounds) return this.all.filter((centre): centre is Centre => !!centre?.sees(row, locator));
    const listed = this.#nearCell(locator.keyOf(row));
    if (this.#unlisted.length === 0) return listed;
    return listed.concat(this.#unlisted.filter((centre) => centre.sees(row, locator)));
  }

  /** Centres each seat on the first of the rows that it owns. */
  follow(firstOwned: readonly (Row | undefined)[], locator: Locator): void {
    for (let seat = 0; seat < Math.max(firstOwned.length, this.#bySeat.length); seat++) {
      const [row, old] = [firstOwned[seat], this.of(seat)];
      if ((row && locator.keyOf(row)) === old?.key) continue;
      this.#bySeat[seat] = row && this.#centreOn(row, locator);
      if (old && !this.#bySeat.includes(old)) this.#remove(old);
    }
  }

  #nearCell(cell: CellKey): readonly Centre[] {
    return this.#byNearCell.get(cell) ?? NO_CENTRES;
  }

  #centreOn(row: Row, locator: Locator): Centre {
    const key = locator.keyOf(row);
    const known = this.near(row, locator).find((centre) => centre.key === key);
    if (known) return known;
    const free = this.all.indexOf(undefined);
    const centre = new Centre(row, locator, free < 0 ? this.all.length : free);
    this.all[centre.slot] = centre;
    if (!centre.cells) this.#unlisted = [...this.#unlisted, centre];
    for (const cell of centre.cells ?? []) this.#byNearCell.set(cell, [...this.#nearCell(cell), centre]);
    return centre;
  }

  #remove(centre: Centre): void {
    this.all[centre.slot] = undefined;
    if (!centre.cells) this.#unlisted = this.#unlisted.filter((one) => one !== centre);
    for (const cell of centre.cells ?? []) {
      const others = this.#nearCell(cell).filter((one) => one !== centre);
      if (others.length > 0) this.#byNearCell.set(cell, others);
      else this.#byNearCell.delete(cell);
    }
  }
}
