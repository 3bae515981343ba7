import type { Replica } from "../../src/core/protocol/replica.ts";
import type { TableLayout } from "../../src/core/schema/layout.ts";
import { changesBetween } from "../../src/core/world/change-set.ts";
import {
  FIRST_CELL,
  type Frame,
  ID,
  type MutableRow,
  OWNER_CELL,
  type Row,
  type TickFrame,
  indexOfId,
} from "../../src/core/world/frame.ts";
import { distance, isSmooth, jumpsIn, jumpsWith, keepInRange } from "../../src/core/world/timeline.ts";

const HALF_LIFE_MS = 80;
/** After this long a thousandth of an offset is left, and it is dropped. */
const FADED_MS = 10 * HALF_LIFE_MS;

type KeyOf = (id: number) => number;

/** The predicted world as it was drawn before a correction, with the keys that its entities had. */
export interface Drawn {
  readonly frame: Frame;
  readonly keyOf: KeyOf;
}

/** Hides corrections: the simulation changes at once, and the drawing keeps an offset that fades. */
export class CorrectionSmoother {
  readonly #tables: readonly TableLayout[];
  readonly #replica: Replica;
  readonly #keyOf: KeyOf;
  /** By key, since a predicted spawn's id changes. `id` is the one that it has now. */
  readonly #offsets = new Map<number, { id: number; readonly atMs: number; readonly cells: number[] }>();

  constructor(tables: readonly TableLayout[], replica: Replica, keyOf: KeyOf) {
    this.#tables = tables;
    this.#replica = replica;
    this.#keyOf = keyOf;
  }

  /**
   * Offsets each entity of the corrected frame, so that for now it is drawn where it was. However large, an error
   * fades unless the entity teleports in one of `histories`: the old prediction's frames, and the new one's.
   */
  absorb(drawn: Drawn, frame: Frame, histories: readonly (readonly TickFrame[])[], nowMs: number): void {
    for (const [key, { atMs }] of this.#offsets) if (nowMs - atMs > FADED_MS) this.#offsets.delete(key);
    this.#tables.forEach((table, index) => {
      if (index === 0) return;
      const { columns } = table;
      const changes = changesBetween(drawn.frame[index]!, frame[index]!)!;
      const before = new Map<number, Row>();
      for (const { old } of changes)
        if (old && this.#replica.predicts(table, old[OWNER_CELL])) before.set(drawn.keyOf(old[ID]), old);
      for (const { now: row } of changes) {
        if (!row) continue;
        const key = this.#keyOf(row[ID]);
        const old = before.get(key);
        const offset = this.#offsets.get(key);
        if (offset) offset.id = row[ID];
        if (!old) continue;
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
        this.#offsets.set(key, { id: row[ID], atMs: nowMs, cells });
      }
    });
  }

  apply(frame: Frame, nowMs: number): Frame {
    return frame.map((rows, index) => {
      const { columns } = this.#tables[index]!;
      let moved: Row[] | undefined;
      for (const [key, { id }] of this.#offsets) {
        const place = indexOfId(rows, id);
        const offsets = place >= 0 && this.#keyOf(id) === key && this.#remaining(key, nowMs);
        if (!offsets) continue;
        const row = ((moved ??= rows.slice())[place] = rows[place]!.slice() as MutableRow);
        offsets.forEach((offset, column) => {
          if (offset)
            row[FIRST_CELL + column] = keepInRange(
              columns[column]!.type,
              (row[FIRST_CELL + column] as number) + offset,
            );
        });
      }
      return moved ?? rows;
    });
  }

  #remaining(key: number, nowMs: number): number[] | undefined {
    const offset = this.#offsets.get(key);
    if (!offset || nowMs - offset.atMs > FADED_MS) return undefined;
    const share = 0.5 ** ((nowMs - offset.atMs) / HALF_LIFE_MS);
    return offset.cells.map((cell) => cell * share);
  }
}
