import type { Replica } from "../../src/core/protocol/replica.ts";
import type { TableLayout } from "../../src/core/schema/layout.ts";
import {
  FIRST_CELL,
  type Frame,
  ID,
  type MutableRow,
  OWNER_CELL,
  type Row,
  type TickFrame,
} from "../../src/core/world/frame.ts";
import { distance, isSmooth, jumpsIn, jumpsWith, keepInRange } from "../../src/core/world/timeline.ts";

const HALF_LIFE_MS = 80;
/** After this long a thousandth of an offset is left, and it is dropped. */
const FADED_MS = 10 * HALF_LIFE_MS;

/** The predicted rows as they are drawn, by key. */
export type DrawnRows = Map<number, Row>;

/** Hides corrections: the simulation changes at once, and the drawing keeps an offset that fades. */
export class CorrectionSmoother {
  readonly #tables: readonly TableLayout[];
  readonly #keyOf: (id: number) => number;
  readonly #offsets = new Map<number, { readonly atMs: number; readonly cells: number[] }>();

  constructor(tables: readonly TableLayout[], keyOf: (id: number) => number) {
    this.#tables = tables;
    this.#keyOf = keyOf;
  }

  /** Returns where the predicted entities are. Call it before a correction, and pass the result to `absorb`. */
  capture(replica: Replica, frame: Frame): DrawnRows {
    const drawn: DrawnRows = new Map();
    this.#tables.forEach((table, index) => {
      for (const row of index > 0 ? frame[index]! : [])
        if (replica.predicts(table, row[OWNER_CELL])) drawn.set(this.#keyOf(row[ID]), row);
    });
    return drawn;
  }

  /**
   * Offsets each entity of the corrected frame, so that for now it is drawn where it was. However large, an error
   * fades unless the entity teleports in one of `histories`: the old prediction's frames, and the new one's.
   */
  absorb(before: DrawnRows, frame: Frame, histories: readonly (readonly TickFrame[])[], nowMs: number): void {
    for (const [key, { atMs }] of this.#offsets) if (nowMs - atMs > FADED_MS) this.#offsets.delete(key);
    this.#tables.forEach(({ columns }, index) => {
      for (const row of frame[index]!) {
        const key = this.#keyOf(row[ID]);
        const old = before.get(key);
        if (!old || old === row) continue;
        const errors = columns.map(({ type }, column) =>
          isSmooth(type)
            ? distance(type, row[FIRST_CELL + column] as number, old[FIRST_CELL + column] as number) || 0
            : 0,
        );
        if (!errors.some(Boolean)) continue;
        const jumps = columns.filter(
          ({ type }, column) =>
            errors[column] && histories.some((frames) => jumpsIn(frames, index, row[ID], FIRST_CELL + column, type)),
        );
        const left = this.#remaining(key, nowMs);
        const cells = errors.map((error, column) =>
          jumps.some((jumped) => jumpsWith(jumped, columns[column]!)) ? 0 : error + (left?.[column] ?? 0),
        );
        this.#offsets.set(key, { atMs: nowMs, cells });
      }
    });
  }

  apply(frame: Frame, nowMs: number): Frame {
    if (this.#offsets.size === 0) return frame;
    return this.#tables.map(({ columns }, index) =>
      frame[index]!.map((row) => {
        const offsets = this.#remaining(this.#keyOf(row[ID]), nowMs);
        if (!offsets) return row;
        const moved = row.slice() as MutableRow;
        offsets.forEach((offset, column) => {
          if (offset)
            moved[FIRST_CELL + column] = keepInRange(
              columns[column]!.type,
              (row[FIRST_CELL + column] as number) + offset,
            );
        });
        return moved;
      }),
    );
  }

  #remaining(key: number, nowMs: number): number[] | undefined {
    const offset = this.#offsets.get(key);
    if (!offset || nowMs - offset.atMs > FADED_MS) return undefined;
    const share = 0.5 ** ((nowMs - offset.atMs) / HALF_LIFE_MS);
    return offset.cells.map((cell) => cell * share);
  }
}
