// Interest management on a grid: each seat sees the rows in the nine cells around its own entity.
import { positionColumns } from "../../core/game/check-rules.ts";
import type { Grid } from "../../core/game/rules.ts";
import type { TableLayout } from "../../core/schema/layout.ts";
import { type RowChange, changesBetween } from "../../core/world/change-set.ts";
import { FIRST_CELL, type Frame, ID, NO_OWNER, OWNER_CELL, type Row, type Rows } from "../../core/world/frame.ts";
import { RowPatcher } from "./row-changes.ts";

/** A world can have any number of cells, so those that are this far apart share a bucket. It is a power of two. */
const BUCKETS_A_SIDE = 32;
/** Past this share of a table's rows, patching each view is slower than selecting all rows again. */
const MAX_SHARE_CHANGED = 0.25;

interface Cell {
  readonly x: number;
  readonly y: number;
}

/** The middle of nine cells. Seats in one cell share one. */
interface Centre extends Cell {
  readonly index: number;
}

const NO_CENTRES: readonly Centre[] = [];

/** One axis of one table's positions. */
interface Axis {
  readonly cell: number;
  readonly step: number;
  readonly divisor: number;
}

/** One table at the latest frame, and how it differs from the frame before. */
interface TableDiff {
  readonly rows: Rows;
  readonly owned: Rows;
  /** The rows before, and what has changed since. The changes are null if there are too many to patch. */
  readonly before: Rows;
  readonly changes: readonly RowChange[] | null;
}

/** One table's rows, selected for each centre. */
interface Selection {
  readonly rows: Rows;
  readonly byCentre: readonly Rows[];
  /** What each seat owns outside its nine cells. */
  readonly ownedOutside: ReadonlyMap<number, Rows>;
}

function axesOf(table: TableLayout): Axis[] | undefined {
  return positionColumns(table)?.map((column) => {
    const { step, divisor } = table.columns[column]!.type;
    return { cell: FIRST_CELL + column, step, divisor };
  });
}

function bucketOf(x: number, y: number): number {
  return (x & (BUCKETS_A_SIDE - 1)) * BUCKETS_A_SIDE + (y & (BUCKETS_A_SIDE - 1));
}

function isNear(centre: Centre | undefined, cell: Cell | undefined): boolean {
  return !!centre && !!cell && Math.abs(cell.x - centre.x) <= 1 && Math.abs(cell.y - centre.y) <= 1;
}

function ifOwned(row: Row | undefined): Row | undefined {
  return row?.[OWNER_CELL] === NO_OWNER ? undefined : row;
}

function isSame(a: Cell | undefined, b: Cell | undefined): boolean {
  return a?.x === b?.x && a?.y === b?.y;
}

/**
 * One grid over a match's frames. One pass over a table serves all seats, so a seat costs only as much as it sees.
 * While no seat changes its cell, only the rows that changed are looked at.
 */
export class InterestGrid {
  readonly #cellSize: number;
  readonly #around: number;
  readonly #axes: readonly (Axis[] | undefined)[];
  #frame: Frame = [];
  #centres: Centre[] = [];
  #centreOfSeat: (Centre | undefined)[] = [];
  /** For each bucket, the centres that may be near a cell in it. */
  #buckets: (Centre[] | undefined)[] = [];
  readonly #diffs: (TableDiff | undefined)[] = [];
  #selections: (Selection | undefined)[] = [];

  constructor({ around, cellSize }: Grid, tables: readonly TableLayout[]) {
    this.#cellSize = cellSize;
    this.#around = tables.findIndex(({ name }) => name === around);
    this.#axes = tables.map(axesOf);
  }

  /** Whether a table's entities have a position. `holds` and `rowsFor` are only for such tables. */
  covers(table: number): boolean {
    return this.#axes[table] !== undefined;
  }

  /** Moves the grid to this frame. The other methods then answer for it. */
  moveTo(frame: Frame): this {
    if (frame === this.#frame) return this;
    this.#frame = frame;
    const own: (Row | undefined)[] = [];
    for (const row of this.#diff(this.#around).owned) own[row[OWNER_CELL]] ??= row;
    const cells = Array.from(own, (row) => row && this.#cellOf(row, this.#around));
    const known = this.#centreOfSeat;
    if (cells.length === known.length && cells.every((cell, seat) => isSame(cell, known[seat]))) return this;
    [this.#centres, this.#buckets, this.#selections] = [[], new Array(BUCKETS_A_SIDE ** 2), []];
    this.#centreOfSeat = cells.map((cell) => cell && this.#centreAt(cell));
    return this;
  }

  holds(seat: number, table: number, row: Row): boolean {
    return isNear(this.#centreOfSeat[seat], this.#cellOf(row, table));
  }

  /** The rows in a seat's nine cells and those that it owns. Seats that get the same rows usually get the same array. */
  rowsFor(seat: number, table: number): Rows {
    const { rows, owned, before, changes } = this.#diff(table);
    let selection = this.#selections[table];
    if (selection?.rows !== rows) {
      const byCentre =
        changes && selection?.rows === before
          ? this.#patchSelection(table, selection.byCentre, changes)
          : this.#selectAll(table, rows);
      selection = this.#selections[table] = { rows, byCentre, ownedOutside: this.#ownedOutside(table, owned) };
    }
    const centre = this.#centreOfSeat[seat];
    const near = centre ? selection.byCentre[centre.index]! : [];
    const own = selection.ownedOutside.get(seat);
    return own ? near.concat(own).sort((a, b) => a[ID] - b[ID]) : near;
  }

  #diff(table: number): TableDiff {
    const rows = this.#frame[table]!;
    const last = this.#diffs[table];
    if (last?.rows === rows) return last;
    const before = last?.rows ?? [];
    const changes = changesBetween(before, rows, rows.length * MAX_SHARE_CHANGED);
    const patcher = new RowPatcher(last?.owned ?? []);
    for (const { old, now } of changes ?? []) patcher.apply(ifOwned(old), ifOwned(now));
    return (this.#diffs[table] = { rows, owned: changes ? patcher.rows : rows.filter(ifOwned), before, changes });
  }

  #cellOf(row: Row, table: number): Cell {
    const axes = this.#axes[table]!;
    return { x: this.#along(row, axes[0]!), y: this.#along(row, axes[1]!) };
  }

  #along(row: Row, { cell, step, divisor }: Axis): number {
    return Math.floor(((row[cell] as number) * step) / divisor / this.#cellSize);
  }

  #centresAround(cell: Cell | undefined): readonly Centre[] {
    return (cell && this.#buckets[bucketOf(cell.x, cell.y)]) ?? NO_CENTRES;
  }

  #centreAt(cell: Cell): Centre {
    const known = this.#centresAround(cell).find((centre) => isSame(centre, cell));
    if (known) return known;
    const centre = { x: cell.x, y: cell.y, index: this.#centres.length };
    this.#centres.push(centre);
    for (let right = -1; right <= 1; right++)
      for (let down = -1; down <= 1; down++)
        (this.#buckets[bucketOf((cell.x | 0) + right, (cell.y | 0) + down)] ??= []).push(centre);
    return centre;
  }

  #selectAll(table: number, rows: Rows): Rows[] {
    const byCentre = this.#centres.map((): Row[] => []);
    for (const row of rows) {
      const cell = this.#cellOf(row, table);
      for (const centre of this.#centresAround(cell)) if (isNear(centre, cell)) byCentre[centre.index]!.push(row);
    }
    return byCentre;
  }

  #patchSelection(table: number, before: readonly Rows[], changes: readonly RowChange[]): Rows[] {
    const patchers = before.map((near) => new RowPatcher(near));
    for (const { old, now } of changes) {
      const from = old && this.#cellOf(old, table);
      const to = now && this.#cellOf(now, table);
      for (const centre of this.#centresAround(from))
        if (isNear(centre, from)) patchers[centre.index]!.apply(old, isNear(centre, to) ? now : undefined);
      if (isSame(from, to)) continue;
      for (const centre of this.#centresAround(to))
        if (isNear(centre, to) && !isNear(centre, from)) patchers[centre.index]!.apply(undefined, now);
    }
    return patchers.map(({ rows }) => rows);
  }

  #ownedOutside(table: number, owned: Rows): Map<number, Rows> {
    const ownedOutside = new Map<number, Row[]>();
    for (const row of owned) {
      const seat = row[OWNER_CELL];
      if (this.holds(seat, table, row)) continue;
      if (!ownedOutside.has(seat)) ownedOutside.set(seat, []);
      ownedOutside.get(seat)!.push(row);
    }
    return ownedOutside;
  }
}
