// The nine cells around each seat, and the rows that lie in them.
import { positionColumns } from "../core/api/check-rules.ts";
import type { Grid } from "../core/api/rules.ts";
import { FIRST_CELL, type Frame, ID, NO_OWNER, OWNER_CELL, type Row, type Rows } from "../core/frames/frame.ts";
import type { TableLayout } from "../core/schema/layout.ts";

/** A world can have any number of cells, so those that are this far apart share a bucket. It is a power of two. */
const BUCKETS_A_SIDE = 32;

/** The middle of nine cells. Seats in one cell share one. */
interface Centre {
  readonly index: number;
  readonly x: number;
  readonly y: number;
}

/** One axis of one table's positions. */
interface Axis {
  readonly cell: number;
  readonly step: number;
  readonly divisor: number;
}

/** One table, dealt out. */
interface Dealt {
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

function isNear(centre: Centre | undefined, x: number, y: number): boolean {
  return centre !== undefined && Math.abs(x - centre.x) <= 1 && Math.abs(y - centre.y) <= 1;
}

/** One grid over one frame. A table is dealt to all seats in one pass, so a seat costs only as much as it sees. */
export class Neighbourhoods {
  readonly #frame: Frame;
  readonly #cellSize: number;
  readonly #axes: readonly (Axis[] | undefined)[];
  readonly #centres: Centre[] = [];
  readonly #centreOfSeat: (Centre | undefined)[] = [];
  /** For each bucket, the centres that may be near a cell in it. */
  readonly #buckets = new Array<Centre[] | undefined>(BUCKETS_A_SIDE ** 2);
  readonly #dealt: (Dealt | undefined)[] = [];

  constructor({ around, cellSize }: Grid, tables: readonly TableLayout[], frame: Frame) {
    this.#frame = frame;
    this.#cellSize = cellSize;
    this.#axes = tables.map(axesOf);
    const table = tables.findIndex(({ name }) => name === around);
    const [xAxis, yAxis] = this.#axes[table]!;
    for (const row of frame[table]!) {
      const seat = row[OWNER_CELL];
      if (seat !== NO_OWNER)
        this.#centreOfSeat[seat] ??= this.#centreAt(this.#along(row, xAxis!), this.#along(row, yAxis!));
    }
  }

  /** Whether a table's entities have a position. The other methods are only for such tables. */
  covers(table: number): boolean {
    return this.#axes[table] !== undefined;
  }

  holds(seat: number, table: number, row: Row): boolean {
    const [xAxis, yAxis] = this.#axes[table]!;
    return isNear(this.#centreOfSeat[seat], this.#along(row, xAxis!), this.#along(row, yAxis!));
  }

  /** The rows in a seat's nine cells and those that it owns. Seats that get the same rows usually get the same array. */
  rowsFor(seat: number, table: number): Rows {
    const { byCentre, strays } = (this.#dealt[table] ??= this.#deal(table));
    const centre = this.#centreOfSeat[seat];
    const near = centre ? byCentre[centre.index]! : [];
    const own = strays.get(seat);
    return own ? near.concat(own).sort((a, b) => a[ID] - b[ID]) : near;
  }

  #along(row: Row, { cell, step, divisor }: Axis): number {
    return Math.floor(((row[cell] as number) * step) / divisor / this.#cellSize);
  }

  #centreAt(x: number, y: number): Centre {
    const known = this.#buckets[bucketOf(x, y)]?.find((centre) => centre.x === x && centre.y === y);
    if (known) return known;
    const centre = { index: this.#centres.length, x, y };
    this.#centres.push(centre);
    for (let right = -1; right <= 1; right++)
      for (let down = -1; down <= 1; down++)
        (this.#buckets[bucketOf((x | 0) + right, (y | 0) + down)] ??= []).push(centre);
    return centre;
  }

  #deal(table: number): Dealt {
    const [xAxis, yAxis] = this.#axes[table]!;
    const byCentre = this.#centres.map((): Row[] => []);
    const strays = new Map<number, Row[]>();
    for (const row of this.#frame[table]!) {
      const x = this.#along(row, xAxis!);
      const y = this.#along(row, yAxis!);
      const centres = this.#buckets[bucketOf(x, y)];
      if (centres) for (const centre of centres) if (isNear(centre, x, y)) byCentre[centre.index]!.push(row);
      const seat = row[OWNER_CELL];
      if (seat === NO_OWNER || isNear(this.#centreOfSeat[seat], x, y)) continue;
      if (!strays.has(seat)) strays.set(seat, []);
      strays.get(seat)!.push(row);
    }
    return { byCentre, strays };
  }
}
