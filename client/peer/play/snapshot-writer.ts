import { writeEndedTeleports } from "../../../src/core/protocol/encode-teleports.ts";
import { BitWriter } from "../../../src/core/codec/bits.ts";
import { ID_ORDER } from "../../../src/core/codec/value.ts";
import { decodeMessage } from "../../../src/core/protocol/client-codec.ts";
import { decodeDelta } from "../../../src/core/protocol/decode-delta.ts";
import { type Baseline, HIDDEN, emptyBaseline, nextBaseline } from "../../../src/core/protocol/delta.ts";
import { encodeDelta } from "../../../src/core/protocol/encode-delta.ts";
import { encodeMessage } from "../../../src/core/protocol/server-codec.ts";
import type { Layout } from "../../../src/core/schema/layout.ts";
import { ID, type TickFrame } from "../../../src/core/world/frame.ts";
import type { BatchWriter } from "./batch.ts";

// What an entry of a batch holds.
/** A welcome, or a message with no snapshot. It is passed on as it is. */
export const WHOLE = 0;
/** A header whose snapshot was left out. It is merged into the next entry that has one. */
export const HEADER = 1;
/** A header and its snapshot. */
export const SNAPSHOT = 2;

const NO_BYTES = /* @__PURE__ */ new Uint8Array(0);

/** An unacknowledged message, with the player's view of the world after it. */
interface Entry extends TickFrame {
  readonly isWhole: boolean;
  readonly hasNotice: boolean;
  /** The whole message, or else its header. Empty if that says nothing. */
  readonly bytes: Uint8Array;
  /** The ids of the entities that left the view with this snapshot, but did not despawn. */
  readonly hidden: readonly number[];
}

/**
 * Turns a runner's messages for one player into batches. A batch has the newest snapshot, coded against the newest one
 * that was acknowledged, and the headers of all the messages in between. So events and births never arrive later than a
 * snapshot that follows them. It reads only what the runner sent to this player, so it cannot leak a hidden field.
 */
export class SnapshotWriter implements BatchWriter {
  /** At ten snapshots a second or more, the next one comes first, so this is only for a slow or paused stream. */
  readonly repeatAfterMs = [110, 110] as const;
  readonly #layout: Layout;
  readonly #entries: Entry[] = [];
  /** What the runner codes its next snapshot against. */
  #sent: Baseline;
  /** What a batch is coded against: the frames of the last two bases, which are `#baseStep` messages apart. */
  #base: Baseline;
  #baseStep = 0;
  #isTicking = false;

  constructor(layout: Layout) {
    this.#layout = layout;
    this.#sent = this.#base = emptyBaseline(layout.tables.length);
  }

  add(message: Uint8Array): number {
    const { tables } = this.#layout;
    const { header, body } = decodeMessage(this.#layout, message);
    const { notice } = header;
    const hidden: number[] = [];
    if (body) {
      const from = notice?.welcome ? emptyBaseline(tables.length) : this.#sent;
      this.#sent = decodeDelta(tables, from, body, (_, row, reason) => reason === HIDDEN && hidden.push(row[ID]));
    }
    const isWhole = !body || notice?.welcome !== undefined;
    const bytes = isWhole ? message : encodeMessage(this.#layout, header, null);
    const { tick, frame } = this.#sent;
    this.#entries.push({ tick, frame, isWhole, hasNotice: !!notice, bytes: bytes[0] ? bytes : NO_BYTES, hidden });
    this.#isTicking = notice?.ticking ?? this.#isTicking;
    // Between turns nothing moves, and a player should see each one.
    return !this.#isTicking || notice?.welcome ? Infinity : bytes.length;
  }

  settle(count: number): void {
    const { tick, frame } = this.#entries.splice(0, count).at(-1)!;
    this.#base = nextBaseline(this.#base, tick, frame);
    this.#baseStep = count;
  }

  encode(): Uint8Array {
    const out = new BitWriter();
    let baseline = this.#base;
    let skipped = 0;
    out.unsigned(this.#baseStep);
    this.#entries.forEach(({ tick, frame, isWhole, hasNotice, bytes, hidden }, index) => {
      // A notice keeps its own snapshot, since an answer, the time of play and the result all belong to that tick.
      const keepsSnapshot = hasNotice || (this.#entries[index + 1]?.isWhole ?? true);
      const kind = isWhole ? WHOLE : keepsSnapshot ? SNAPSHOT : HEADER;
      if (kind === HEADER && bytes.length + hidden.length === 0) {
        skipped++;
        return;
      }
      out.unsigned(skipped);
      skipped = 0;
      out.bits(kind, 2);
      if (kind === HEADER) out.unsigned(tick - baseline.tick);
      out.list(hidden, (id) => out.unsigned(id, ID_ORDER));
      out.unsigned(bytes.length);
      out.append(bytes);
      if (kind === SNAPSHOT)
        out.append(encodeDelta(this.#layout.tables, baseline, tick, frame, frame, true, writeEndedTeleports));
      if (kind !== HEADER) baseline = nextBaseline(baseline, tick, frame);
    });
    return out.finish();
  }
}
