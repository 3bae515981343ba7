import { same } from "../../src/core/codec/field-type.ts";
import type { Replica } from "../../src/core/protocol/replica.ts";
import type { TableLayout } from "../../src/core/schema/layout.ts";
import { type Pace, shift } from "../../src/core/world/blend.ts";
import { changesBetween } from "../../src/core/world/change-set.ts";
import {
  FIRST_CELL,
  type Frame,
  ID,
  OWNER_CELL,
  type Row,
  type TickFrame,
  findRow,
  indexOfId,
} from "../../src/core/world/frame.ts";
import { teleportsOf } from "../../src/core/world/teleports.ts";
import { cutJumps, jumpsIn } from "../../src/core/world/timeline.ts";

const HALF_LIFE_MS = 80;
/** After this long a thousandth of an offset is left, and it is dropped. */
const FADED_MS = 10 * HALF_LIFE_MS;

/** An item of a blended list has no history here, so its error is judged as one tick's change from rest. */
const FROM_REST: Pace = [1, 0];

/** A correction, as the entity's corrected row and the row that was drawn at that moment. */
interface Offset {
  /** The entity's id now. That of a predicted spawn changes. */
  id: number;
  readonly atMs: number;
  readonly corrected: Row;
  readonly drawn: Row;
}

/** The row, moved by what is left of the offset. A teleport leaves nothing of it. */
function displace(table: TableLayout, row: Row, offset: Offset | undefined, nowMs: number): Row {
  if (!offset || nowMs - offset.atMs > FADED_MS || teleportsOf(table, row) !== teleportsOf(table, offset.drawn))
    return row;
  const share = 0.5 ** ((nowMs - offset.atMs) / HALF_LIFE_MS);
  return row.map((value, cell) => {
    const type = table.columns[cell - FIRST_CELL]?.type;
    return type ? shift(type, value, offset.corrected[cell], offset.drawn[cell], share, null, FROM_REST) : value;
  }) as unknown as Row;
}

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
  /** By key, which stays when a predicted spawn is confirmed. */
  readonly #offsets = new Map<number, Offset>();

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
        const wrong = columns.filter(
          ({ type }, at) => type.isSmooth && !same(old[FIRST_CELL + at], row[FIRST_CELL + at]),
        );
        if (wrong.length === 0) continue;
        const pasts = histories.map((frames) => frames.map((entry) => findRow(entry.frame[index]!, row[ID])));
        const hasTeleported = [old, ...pasts.flatMap((rows) => rows.slice(1))].some(
          (past) => past && teleportsOf(table, past) !== teleportsOf(table, row),
        );
        const jumps = hasTeleported
          ? columns
          : wrong.filter((column) =>
              histories.some((frames, at) => jumpsIn(frames, pasts[at]!, column, FIRST_CELL + columns.indexOf(column))),
            );
        const shown = cutJumps(columns, jumps, displace(table, old, offset, nowMs), row);
        this.#offsets.set(key, { id: row[ID], atMs: nowMs, corrected: row, drawn: shown });
      }
    });
  }

  apply(frame: Frame, nowMs: number): Frame {
    return frame.map((rows, index) => {
      let moved: Row[] | undefined;
      for (const [key, offset] of this.#offsets) {
        const place = indexOfId(rows, offset.id);
        if (place >= 0 && this.#keyOf(offset.id) === key)
          (moved ??= rows.slice())[place] = displace(this.#tables[index]!, rows[place]!, offset, nowMs);
      }
      return moved ?? rows;
    });
  }
}
