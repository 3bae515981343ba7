import { type Column, type TableLayout, isAxis } from "../schema/layout.ts";
import { type Pace, isJump, shift } from "./blend.ts";
import { FIRST_CELL, type Frame, ID, type MutableRow, type Row, type Rows, type TickFrame, findRow } from "./frame.ts";
import { mergeRows } from "./patch-rows.ts";
import { teleportsOf } from "./teleports.ts";

/** Gives the columns that jumped their cells in `source`. A jump in x, y or z covers the fields of the same object. */
export function cutJumps(columns: readonly Column[], jumps: readonly Column[], row: Row, source: Row): Row {
  return row.map((value, cell) => {
    const column = columns[cell - FIRST_CELL];
    const isCut = jumps.some((jump) => jump === column || (jump.parents === column?.parents && isAxis(jump.name)));
    return isCut ? source[cell] : value;
  }) as unknown as Row;
}

/** The pace of the change that led to the frame at `index`. */
function paceAt(frames: readonly TickFrame[], index: number): Pace {
  const { tick } = frames[index - 1]!;
  return [frames[index]!.tick - tick, tick - (frames[index - 2]?.tick ?? tick)];
}

/** Whether a cell jumps anywhere in an entity's `rows`, after the first two. It has one, or none, for each frame. */
export function jumpsIn(
  frames: readonly TickFrame[],
  rows: readonly (Row | undefined)[],
  { type }: Column,
  cell: number,
): boolean {
  return rows.some(
    (row, at) => at > 1 && isJump(type, rows[at - 1]?.[cell], row?.[cell], rows[at - 2]?.[cell], paceAt(frames, at)),
  );
}

/** `shown` is `from` or `to`, and `share` is measured from it. `older` is the table before both. */
function blendRow(
  { columns }: TableLayout,
  shown: Row,
  from: Row,
  to: Row,
  share: number,
  older: Rows,
  pace: Pace,
): Row {
  const row = shown.slice() as MutableRow;
  let jumps: Column[] | undefined;
  let cell = FIRST_CELL;
  const before = findRow(older, from[ID]);
  for (const column of columns) {
    if (from[cell] !== to[cell]) {
      if (isJump(column.type, from[cell], to[cell], before?.[cell], pace)) (jumps ??= []).push(column);
      else row[cell] = shift(column.type, shown[cell], from[cell], to[cell], share, before?.[cell], pace);
    }
    cell++;
  }
  return jumps ? cutJumps(columns, jumps, row, shown) : row;
}

/** Recent frames, and the world at any moment between them. Blended cells hold fractions of a step. */
export class Timeline {
  readonly #tables: readonly TableLayout[];
  frames: TickFrame[] = [];

  constructor(tables: readonly TableLayout[]) {
    this.#tables = tables;
  }

  get newest(): TickFrame {
    return this.frames.at(-1)!;
  }

  /** Adds the newest frame, and forgets those that are over `keepTicks` older, but for the two that a blend needs. */
  push(entry: TickFrame, keepTicks = Infinity): void {
    const { frames } = this;
    while (frames.length > 0 && frames.at(-1)!.tick >= entry.tick) frames.pop();
    frames.push(entry);
    while (frames.length > 3 && frames[2]!.tick <= entry.tick - keepTicks) frames.shift();
  }

  /**
   * The world at a fractional tick. Past the newest frame it extrapolates, so the caller bounds `tick`.
   * Fields that step, spawns and teleports show when their tick is reached, or with `eager` as it begins.
   */
  at(tick: number, eager = false): Frame {
    const { frames } = this;
    if (frames.length === 1 || tick < frames[0]!.tick) return frames[0]!.frame;
    let index = frames.length - 1;
    while (frames[index - 1]!.tick > tick) index--;
    const from = frames[index - 1]!;
    const to = frames[index]!;
    const pace = paceAt(frames, index);
    const share = (tick - from.tick) / pace[0];
    if (share === 1) return to.frame;
    const showsNew = eager || share > 1;
    return this.#tables.map((table, place) => {
      const older = frames[index - 2]?.frame[place] ?? [];
      return mergeRows(from.frame[place]!, to.frame[place]!, (old, now) => {
        const shown = showsNew ? now : old;
        const isMoving = old && now && teleportsOf(table, old) === teleportsOf(table, now);
        return isMoving ? blendRow(table, shown!, old, now, showsNew ? share - 1 : share, older, pace) : shown;
      });
    });
  }
}
