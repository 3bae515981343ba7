import { type FieldType, wrapAngle } from "../codec/field-type.ts";
import type { Column, TableLayout } from "../schema/layout.ts";
import { FIRST_CELL, type Frame, ID, type MutableRow, type Row, type TickFrame, findRow } from "./frame.ts";
import { JUMP_SHARE_OF_RANGE, JUMP_SPEED_FACTOR, JUMP_UNITS } from "./jump-limits.ts";
import { mergeRows } from "./patch-rows.ts";

export function isSmooth({ kind }: FieldType): boolean {
  return kind === "fixed" || kind === "float" || kind === "angle";
}

/** From `a` to `b` in steps, the short way round for an angle. */
export function distance(type: FieldType, a: number, b: number): number {
  return type.kind === "angle" ? wrapAngle(b - a) : b - a;
}

/** The size of a change, in steps, above which it is a teleport and is not smoothed. */
function jumpLimit(type: FieldType): number {
  if (type.kind === "angle") return Infinity;
  if (type.kind === "float") return JUMP_UNITS;
  return Math.min((type.high - type.low) * JUMP_SHARE_OF_RANGE, (JUMP_UNITS * type.divisor) / type.step);
}

/**
 * Whether `other` teleports when `jumped` does.
 * A jump in x, y or z covers the fields of the same object, and no others.
 */
export function jumpsWith(jumped: Column, other: Column): boolean {
  return jumped === other || (jumped.parents === other.parents && /^[xyz]$/.test(jumped.name));
}

export function keepInRange(type: FieldType, steps: number): number {
  if (type.kind === "angle") return wrapAngle(steps);
  return type.kind === "fixed" ? Math.min(type.high, Math.max(type.low, steps)) : steps;
}

/** Two frames to blend, the one before them, and how far from the first to the second. */
interface Span {
  readonly before: TickFrame | undefined;
  readonly from: TickFrame;
  readonly to: TickFrame;
  readonly share: number;
}

/** Whether an entity's cell went from `from` to `to` by more than any movement could take it. */
function isJump(type: FieldType, span: Span, table: number, from: Row, to: Row, cell: number): boolean {
  const a = from[cell] as number;
  const ticks = span.to.tick - span.from.tick;
  const change = Math.abs(distance(type, a, to[cell] as number));
  if (!(change > jumpLimit(type) * Math.sqrt(ticks))) return false;
  const before = span.before && findRow(span.before.frame[table]!, from[ID]);
  // A new entity has no speed to compare with: it is more likely a fast bullet than a teleport.
  if (!before) return !span.before || change === Infinity;
  const speed = Math.abs(a - (before[cell] as number)) / (span.from.tick - span.before!.tick);
  return !(change < JUMP_SPEED_FACTOR * speed * ticks);
}

/** Whether one cell of an entity jumps anywhere in these frames, after the first two. */
export function jumpsIn(
  frames: readonly TickFrame[],
  table: number,
  id: number,
  cell: number,
  type: FieldType,
): boolean {
  const rows = frames.map(({ frame }) => findRow(frame[table]!, id));
  return frames.some((to, index) => {
    const span = { before: frames[index - 2], from: frames[index - 1]!, to, share: 1 };
    return (
      span.before && rows[index - 1] && rows[index] && isJump(type, span, table, rows[index - 1]!, rows[index], cell)
    );
  });
}

function blendRow(table: TableLayout, place: number, span: Span, shown: Row, from: Row, to: Row): Row {
  const row = shown.slice() as MutableRow;
  let jumps: Column[] | undefined;
  for (let index = 0; index < table.columns.length; index++) {
    const { type } = table.columns[index]!;
    const cell = FIRST_CELL + index;
    const a = from[cell];
    const b = to[cell];
    if (a === b || typeof a !== "number" || typeof b !== "number" || !isSmooth(type)) continue;
    if (!isJump(type, span, place, from, to, cell))
      row[cell] = keepInRange(type, a + distance(type, a, b) * span.share);
    else (jumps ??= []).push(table.columns[index]!);
  }
  if (!jumps) return row;
  table.columns.forEach((column, index) => {
    if (jumps.some((jumped) => jumpsWith(jumped, column))) row[FIRST_CELL + index] = shown[FIRST_CELL + index];
  });
  return row;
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
    const span = { before: frames[index - 2], from, to, share: (tick - from.tick) / (to.tick - from.tick) };
    if (span.share === 1) return to.frame;
    return this.#tables.map((table, place) =>
      mergeRows(from.frame[place]!, to.frame[place]!, (old, now) => {
        const shown = eager || span.share > 1 ? now : old;
        return old && now ? blendRow(table, place, span, shown!, old, now) : shown;
      }),
    );
  }
}
