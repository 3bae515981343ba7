import { BitReader, malformed } from "../../../src/core/codec/bits.ts";
import { ID_ORDER } from "../../../src/core/codec/value.ts";
import type { Game } from "../../../src/core/game/game.ts";
import { EDITS } from "../../../src/core/protocol/capabilities.ts";
import { decodeDelta } from "../../../src/core/protocol/decode-delta.ts";
import { type Baseline, emptyBaseline, nextBaseline } from "../../../src/core/protocol/delta.ts";
import { encodeDelta } from "../../../src/core/protocol/encode-delta.ts";
import type { Header, SentBirth, SentEvent } from "../../../src/core/protocol/messages.ts";
import { encodeMessage } from "../../../src/core/protocol/server-codec.ts";
import { ID, NO_OWNER, type Row, type TickFrame, findRow } from "../../../src/core/world/frame.ts";
import { type Batch, type BatchReader, MAX_BATCH_MESSAGES } from "./batch.ts";
import { readCheckedMessage } from "./check-message.ts";
import { HEADER, SNAPSHOT, WHOLE } from "./snapshot-writer.ts";

/** A batch reaches back to its base, and that to the base before. */
const MAX_KEPT_FRAMES = 2 * MAX_BATCH_MESSAGES + 1;

/** What came with one of the runner's snapshots. */
interface Missed {
  readonly tick: number;
  readonly header: Header;
  readonly hidden: readonly number[];
}

/** The header that the runner would have sent with this snapshot, had it skipped the sends before. */
function mergeHeaders(missed: readonly Missed[], { tick, frame }: TickFrame, tickRate: number): Header {
  const births: SentBirth[] = [];
  const events: SentEvent[] = [];
  const merged: Header = { births, events };
  for (const { header, tick: ownTick } of missed) {
    const later = tick - ownTick;
    for (const { table, id, age } of header.births ?? [])
      births.push({ table, id: findRow(frame[table]!, id) ? id : 0, age: age + later });
    for (const event of header.events ?? []) events.push({ ...event, age: event.age + later });
    // A timing report from before a shift no longer holds.
    if (header.shifted) [merged.shifted, merged.report] = [true, undefined];
    if (header.report) merged.report = [header.report[0], header.report[1] + Math.round((1000 * later) / tickRate)];
    merged.notice = header.notice;
    merged.receipt = header.receipt ?? merged.receipt;
    merged.pressesDone = header.pressesDone ?? merged.pressesDone;
  }
  return merged;
}

/** Turns SnapshotWriter's batches back into protocol 1, as from a server that skips a send now and then. */
export class SnapshotReader implements BatchReader {
  readonly #game: Game;
  /** The frames that a later batch may be coded against, by the number of their message. */
  readonly #frames = new Map<number, TickFrame>();
  /** What the session decodes its next snapshot against. */
  #shown: Baseline;
  #hasEdits = false;

  constructor(game: Game) {
    this.#game = game;
    this.#shown = emptyBaseline(game.layout.tables.length);
    this.#frames.set(0, this.#shown);
  }

  read({ base, last, content }: Batch, received: number): Uint8Array[] {
    const { layout } = this.#game;
    const input = new BitReader(content);
    const messages: Uint8Array[] = [];
    const missed: Missed[] = [];
    let baseline = this.#takeBaseline(base, base - input.unsigned());
    for (let number = base; number < last;) {
      number += input.unsigned() + 1;
      const kind = input.bits(2);
      if (number > last || kind > SNAPSHOT || (kind === HEADER && number === last))
        malformed("A batch does not end with its last message.");
      const headerTick = kind === HEADER ? baseline.tick + input.unsigned() : null;
      const hidden = input.list(() => input.unsigned(ID_ORDER));
      const bytes = input.take(input.unsigned());
      const { header, body } = readCheckedMessage(layout, bytes.length > 0 ? bytes : Uint8Array.of(0), number === 1);
      const welcome = header.notice?.welcome;
      if (body && !(welcome && kind === WHOLE)) malformed("Only a welcome may hold its own snapshot.");
      if (kind === WHOLE && !bytes[0]) malformed("A message is empty, or is a piece.");
      if (kind !== HEADER) {
        const { tick, frame } = body
          ? this.#decode(emptyBaseline(layout.tables.length), body)
          : kind === SNAPSHOT
            ? this.#decode(baseline, input)
            : baseline;
        baseline = nextBaseline(baseline, tick, frame);
      }
      if (number <= received) continue;
      if (welcome) {
        this.#shown = nextBaseline(emptyBaseline(layout.tables.length), baseline.tick, baseline.frame);
        this.#hasEdits = welcome.capabilities?.includes(EDITS) ?? false;
      }
      if (kind === WHOLE) messages.push(bytes);
      else missed.push({ tick: headerTick ?? baseline.tick, header, hidden });
      if (kind === SNAPSHOT) messages.push(this.#show(baseline, missed.splice(0)));
    }
    if (input.remainingBits > 0) malformed("A batch goes on past its end.");
    this.#frames.set(last, { tick: baseline.tick, frame: baseline.frame });
    return messages;
  }

  /** Bases only rise, so it also forgets the frames before these two. */
  #takeBaseline(base: number, olderBase: number): Baseline {
    const [frame, older] = [this.#frames.get(base), this.#frames.get(olderBase)];
    if (!frame || !older) malformed(`A batch is coded against messages ${olderBase} and ${base}, which are not kept.`);
    for (const number of this.#frames.keys())
      if (number < olderBase || this.#frames.size > MAX_KEPT_FRAMES) this.#frames.delete(number);
    return { ...frame, older };
  }

  #decode(baseline: Baseline, input: BitReader): TickFrame {
    const decoded = decodeDelta(this.#game.layout.tables, baseline, input);
    input.align();
    const [world] = decoded.frame;
    if (world!.length !== 1 || world![0]![ID] !== 0) malformed("A snapshot lacks the world's own fields.");
    return decoded;
  }

  #show(next: TickFrame, missed: readonly Missed[]): Uint8Array {
    const { layout, tickRate } = this.#game;
    const { tick, frame } = next;
    if (tick < this.#shown.tick || missed.some((one) => one.tick > tick)) malformed("A batch's ticks go back.");
    // The encoder tells a despawn from leaving the view by whether the id is among these. Ids are unique across tables.
    const hiddenIds = [...new Set(missed.flatMap(({ hidden }) => hidden))].sort((a, b) => a - b);
    const stillExisting = hiddenIds.map((id): Row => [id, NO_OWNER]);
    const existing = layout.tables.map(() => stillExisting);
    const body = encodeDelta(layout.tables, this.#shown, tick, frame, existing, this.#hasEdits);
    this.#shown = nextBaseline(this.#shown, tick, frame);
    return encodeMessage(layout, mergeHeaders(missed, next, tickRate), body);
  }
}
