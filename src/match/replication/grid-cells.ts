// The geometry of an interest grid: which cell a row is in, and which viewers' centres are near a cell.
import { positionColumns } from "../../core/game/check-rules.ts";
import type { TableLayout } from "../../core/schema/layout.ts";
import { FIRST_CELL, type Row } from "../../core/world/frame.ts";

/** A small integer near the origin, since those are the quickest keys of a map, and otherwise text. */
export type CellKey = number | string;

const HALF_SIDE = 1 << 14;

function keyOf(x: number, y: number): CellKey {
  const isSmall = x >= -HALF_SIDE && x < HALF_SIDE && y >= -HALF_SIDE && y < HALF_SIDE;
  return isSmall ? ((x + HALF_SIDE) << 15) | (y + HALF_SIDE) : `${x} ${y}`;
}

/** One axis of one table's positions. */
interface Axis {
  readonly cell: number;
  readonly step: number;
  readonly divisor: number;
}

/** Finds the cells of one table's rows. */
export class Locator {
  readonly #x: Axis;
  readonly #y: Axis;
  readonly #cellSize: number;

  private constructor([x, y]: readonly Axis[], cellSize: number) {
    [this.#x, this.#y, this.#cellSize] = [x!, y!, cellSize];
  }

  /** Undefined if the table's entities have no position. */
  static of(table: TableLayout, cellSize: number): Locator | undefined {
    const axes = positionColumns(table)?.map((column) => {
      const { step, divisor } = table.columns[column]!.type;
      return { cell: FIRST_CELL + column, step, divisor };
    });
    return axes && new Locator(axes, cellSize);
  }

  cellOf(row: Row): CellKey {
    return keyOf(this.#along(row, this.#x), this.#along(row, this.#y));
  }

  /** The row's cell and the eight around it. Nothing is near a position that is infinite. */
  cellsAround(row: Row): Set<CellKey> {
    const [x, y] = [this.#along(row, this.#x), this.#along(row, this.#y)];
    const steps = Number.isFinite(x) && Number.isFinite(y) ? [-1, 0, 1] : [];
    return new Set(steps.flatMap((right) => steps.map((down) => keyOf(x + right, y + down))));
  }

  #along(row: Row, { cell, step, divisor }: Axis): number {
    return Math.floor(((row[cell] as number) * step) / divisor / this.#cellSize);
  }
}

/** The middle of nine cells. Seats in one cell share one. */
export interface Centre {
  readonly cell: CellKey;
  readonly cells: ReadonlySet<CellKey>;
  /** A small number that no other centre has at present. */
  readonly slot: number;
  seatCount: number;
}

const NO_CENTRES: readonly Centre[] = [];

/** Each seat's centre. One lasts as long as a seat is in its cell, so what was selected for it stays of use. */
export class Centres {
  /** By slot. */
  readonly all: (Centre | undefined)[] = [];
  readonly #bySeat: (Centre | undefined)[] = [];
  readonly #byNearCell = new Map<CellKey, readonly Centre[]>();

  of(seat: number): Centre | undefined {
    return seat >= 0 && seat < this.#bySeat.length ? this.#bySeat[seat] : undefined;
  }

  near(cell: CellKey): readonly Centre[] {
    return this.#byNearCell.get(cell) ?? NO_CENTRES;
  }

  /** Centres each seat on the first of the rows that it owns. */
  follow(firstOwned: readonly (Row | undefined)[], locator: Locator): void {
    for (let seat = 0; seat < Math.max(firstOwned.length, this.#bySeat.length); seat++) {
      const [row, old] = [firstOwned[seat], this.of(seat)];
      if ((row && locator.cellOf(row)) === old?.cell) continue;
      const centre = row && this.#centreOn(row, locator);
      this.#bySeat[seat] = centre;
      if (centre) centre.seatCount++;
      if (old && --old.seatCount === 0) this.#remove(old);
    }
  }

  #centreOn(row: Row, locator: Locator): Centre {
    const cell = locator.cellOf(row);
    const known = this.near(cell).find((centre) => centre.cell === cell);
    if (known) return known;
    const free = this.all.indexOf(undefined);
    const centre = { cell, cells: locator.cellsAround(row), slot: free < 0 ? this.all.length : free, seatCount: 0 };
    this.all[centre.slot] = centre;
    for (const one of centre.cells) this.#byNearCell.set(one, [...this.near(one), centre]);
    return centre;
  }

  #remove(centre: Centre): void {
    this.all[centre.slot] = undefined;
    for (const cell of centre.cells) {
      const others = this.near(cell).filter((one) => one !== centre);
      if (others.length > 0) this.#byNearCell.set(cell, others);
      else this.#byNearCell.delete(cell);
    }
  }
}
