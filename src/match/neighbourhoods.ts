// The nine cells around each seat, and the rows that lie in them.
import { positionColumns } from "../core/api/check-rules.ts";
import type { Grid } from "../core/api/rules.ts";
import { FIRST_CELL, type Frame, ID, NO_OWNER, OWNER_CELL, type Row, type Rows } from "../core/frames/frame.ts";
import type { TableLayout } from "../core/schema/layout.ts";

/** A world can have any number of cells, so those that are this far apart share a bucket. It is a power of two. */
const BUCKETS_A_SIDE = 32;
/** Past this share of a table's rows, patching each view is slower than dealing afresh. */
const MAX_SHARE_CHANGED = 0.25;

interface Cell {
  readonly x: number;
  readonly y: number;
}

/** The middle of nine cells. Seats in one cell share one. */
interface Centre extends Cell {
  readonly index: number;
}

/** Where a row is before its spawn and after its despawn. It is near nothing. */
const NOWHERE: Cell = { x: Number.NaN, y: Number.NaN };
const NO_CENTRES: readonly Centre[] = [];

/** One axis of one table's positions. */
interface Axis {
  readonly cell: number;
  readonly step: number;
  readonly divisor: number;
}

/** One table, dealt out. */
interface Dealt {
  readonly rows: Rows;
  readonly byCentre: readonly Rows[];
  /** What each seat owns outside its nine cells. */
  readonly strays: ReadonlyMap<number, Rows>;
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

function isNear(centre: Centre | undefined, { x, y }: Cell): boolean {
  return centre !== undefined && Math.abs(x - centre.x) <= 1 && Math.abs(y - centre.y) <= 1;
}

function isSame(a: Cell | undefined, b: Cell | undefined): boolean {
  return a?.x === b?.x && a?.y === b?.y;
}

/** Each row that differs, as it was and as it is. Null if there are more than `most`. */
function changesBetween(before: Rows, after: Rows, most: number): [Row | undefined, Row | undefined][] | null {
  const changes: [Row | undefined, Row | undefined][] = [];
  for (let from = 0, to = 0; from < before.length || to < after.length;) {
    const old = before[from];
    const now = after[to];
    const order = old === now ? 0 : (old?.[ID] ?? Infinity) - (now?.[ID] ?? Infinity);
    if (order <= 0) from++;
    if (order >= 0) to++;
    if (old !== now && changes.push([order <= 0 ? old : undefined, order >= 0 ? now : undefined]) > most) return null;
  }
  return changes;
}

/**
 * One grid over a match's frames. A table is dealt to all seats in one pass, so a seat costs only as much as it sees.
 * While no seat changes its cell, only the rows that changed are dealt again.
 */
export class Neighbourhoods {
  readonly #cellSize: number;
  readonly #around: number;
  readonly #axes: readonly (Axis[] | undefined)[];
  #frame: Frame = [];
  #centres: Centre[] = [];
  #centreOfSeat: (Centre | undefined)[] = [];
  /** For each bucket, the centres that may be near a cell in it. */
  #buckets: (Centre[] | undefined)[] = [];
  #dealt: (Dealt | undefined)[] = [];

  constructor({ around, cellSize }: Grid, tables: readonly TableLayout[]) {
    this.#cellSize = cellSize;
    this.#around = tables.findIndex(({ name }) => name === around);
    this.#axes = tables.map(axesOf);
  }

  /** Whether a table's entities have a position. `holds` and `rowsFor` are only for such tables. */
  covers(table: number): boolean {
    return this.#axes[table] !== undefined;
  }

  /** Makes this the frame that the other methods speak of. */
  at(frame: Frame): this {
    if (frame === this.#frame) return this;
    this.#frame = frame;
    const own: (Row | undefined)[] = [];
    for (const row of frame[this.#around]!) if (row[OWNER_CELL] !== NO_OWNER) own[row[OWNER_CELL]] ??= row;
    const cells = Array.from(own, (row) => row && this.#cellOf(row, this.#around));
    const known = this.#centreOfSeat;
    if (cells.length === known.length && cells.every((cell, seat) => isSame(cell, known[seat]))) return this;
    [this.#centres, this.#buckets, this.#dealt] = [[], new Array(BUCKETS_A_SIDE ** 2), []];
    this.#centreOfSeat = cells.map((cell) => cell && this.#centreAt(cell));
    return this;
  }

  holds(seat: number, table: number, row: Row): boolean {
    return isNear(this.#centreOfSeat[seat], this.#cellOf(row, table));
  }

  /** The rows in a seat's nine cells and those that it owns. Seats that get the same rows usually get the same array. */
  rowsFor(seat: number, table: number): Rows {
    const rows = this.#frame[table]!;
    let dealt = this.#dealt[table];
    if (dealt?.rows !== rows) {
      const byCentre = (dealt && this.#dealChanges(table, dealt, rows)) ?? this.#dealAll(table, rows);
      dealt = this.#dealt[table] = { rows, byCentre, strays: this.#straysOf(table, rows) };
    }
    const centre = this.#centreOfSeat[seat];
    const near = centre ? dealt.byCentre[centre.index]! : [];
    const own = dealt.strays.get(seat);
    return own ? near.concat(own).sort((a, b) => a[ID] - b[ID]) : near;
  }

  #cellOf(row: Row, table: number): Cell {
    const axes = this.#axes[table]!;
    return { x: this.#along(row, axes[0]!), y: this.#along(row, axes[1]!) };
  }

  #along(row: Row, { cell, step, divisor }: Axis): number {
    return Math.floor(((row[cell] as number) * step) / divisor / this.#cellSize);
  }

  #centresAround({ x, y }: Cell): readonly Centre[] {
    return this.#buckets[bucketOf(x, y)] ?? NO_CENTRES;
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

  #dealAll(table: number, rows: Rows): Rows[] {
    const byCentre = this.#centres.map((): Row[] => []);
    for (const row of rows) {
      const cell = this.#cellOf(row, table);
      for (const centre of this.#centresAround(cell)) if (isNear(centre, cell)) byCentre[centre.index]!.push(row);
    }
    return byCentre;
  }

  /** Null when so much has changed that dealing it all is quicker. */
  #dealChanges(table: number, before: Dealt, rows: Rows): Rows[] | null {
    const changes = changesBetween(before.rows, rows, rows.length * MAX_SHARE_CHANGED);
    if (!changes) return null;
    // The old arrays belong to frames that were sent, so they must not change.
    const byCentre = before.byCentre.map((near) => near.slice());
    for (const [old, now] of changes) {
      const from = old ? this.#cellOf(old, table) : NOWHERE;
      const to = now ? this.#cellOf(now, table) : NOWHERE;
      for (const centre of this.#centresAround(from)) {
        if (!isNear(centre, from)) continue;
        const near = byCentre[centre.index]!;
        if (isNear(centre, to)) near[near.indexOf(old!)] = now!;
        else near.splice(near.indexOf(old!), 1);
      }
      if (isSame(from, to)) continue;
      for (const centre of this.#centresAround(to)) {
        if (!isNear(centre, to) || isNear(centre, from)) continue;
        const near = byCentre[centre.index]!;
        near.splice(near.findLastIndex((row) => row[ID] < now![ID]) + 1, 0, now!);
      }
    }
    return byCentre;
  }

  #straysOf(table: number, rows: Rows): Map<number, Rows> {
    const strays = new Map<number, Row[]>();
    for (const row of rows) {
      const seat = row[OWNER_CELL];
      if (seat === NO_OWNER || this.holds(seat, table, row)) continue;
      if (!strays.has(seat)) strays.set(seat, []);
      strays.get(seat)!.push(row);
    }
    return strays;
  }
}
