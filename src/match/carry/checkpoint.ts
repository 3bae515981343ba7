// A stretch of play on its way from the page that ran it: to the standby tick by tick, and now and then to the anchor.
import { BitReader, BitWriter } from "../../core/codec/bits.ts";
import { readTree, writeTree } from "../../core/codec/tree.ts";
import { fail, messageOf } from "../../core/errors.ts";
import { type HashedRecord, type Segment, encodeChunk, recordsOf } from "../../core/formats/segment.ts";
import type { Patch } from "../../core/formats/stored-segment.ts";
import type { Result } from "../../core/game/context.ts";
import type { Rules } from "../../core/game/rules.ts";
import { MAX_CHECKPOINT_BYTES } from "../../core/protocol/peer/anchor-messages.ts";
import { stateToV1 } from "../../core/protocol/v1-conversions.ts";
import type { Unrevealed } from "../../core/simulation/sealed/kit.ts";
import type { State } from "../../core/simulation/state.ts";
import type { StoredInbox } from "../inputs/command-inbox.ts";
import { checkCheckpoint } from "./check-checkpoint.ts";

/** What play has changed about a seat or a shared screen. */
export interface Progress extends Omit<StoredInbox, "oldStreams"> {
  readonly alias: string;
  /** Whether the rules have seen the seat join. */
  readonly joined: boolean;
  readonly ready: boolean;
  readonly unrevealed: Unrevealed;
}

/** What play has changed about the room. The anchor decides the rest. */
export interface RoomProgress {
  readonly participants: readonly Progress[];
  readonly locked: boolean;
  /** Those whom the host or the rules have removed, until the anchor has taken them out too. */
  readonly kicked: readonly (readonly [alias: string, message: string])[];
}

export interface Checkpoint {
  /** The tick before the first record. */
  readonly afterTick: number;
  readonly records: readonly HashedRecord[];
  /** The state after the last record. A receiver who gets none runs the records. */
  readonly state?: State | undefined;
  /** The frames before that state, which `ctx.rewind` can reach. */
  readonly earlier?: readonly Patch[] | undefined;
  /** As it was after the last record. It is left out if it has not changed. */
  readonly room?: RoomProgress | undefined;
  readonly ending?: { readonly result: Result; readonly failure: Segment["failure"] } | undefined;
}

/** A checkpoint as it is sent. */
export interface Dispatch {
  readonly term: number;
  /** What the receiver answers with, once it has the checkpoint. With 0 it does not answer. */
  readonly number: number;
  /** Whether the sender has stopped, so that nothing follows in this term. */
  readonly isFinal: boolean;
  /** The last tick that the sender knows the anchor to have. */
  readonly anchorTick: number;
  readonly checkpoint: Checkpoint;
}

export function lastTickOf({ afterTick, records }: Checkpoint): number {
  return afterTick + records.length;
}

export function encodeDispatch({ term, number, isFinal, anchorTick, checkpoint }: Dispatch): Uint8Array {
  const { afterTick, records, state, earlier, room, ending } = checkpoint;
  const out = new BitWriter();
  for (const count of [term, number, anchorTick, afterTick]) out.unsigned(count, 6);
  out.flag(isFinal);
  writeTree(out, { state: state && stateToV1(state), earlier, room, ending });
  out.append(encodeChunk(records));
  return out.finish();
}

/** The bytes are from a page, so every value is checked. Throws `"too_large"` or `"bad_message"`. */
export function decodeDispatch(rules: Rules, bytes: Uint8Array): Dispatch {
  if (bytes.length > MAX_CHECKPOINT_BYTES)
    fail("too_large", `A checkpoint may have ${MAX_CHECKPOINT_BYTES} bytes, not ${bytes.length}.`);
  try {
    const input = new BitReader(bytes);
    const count = (): number => input.unsigned(6);
    const [term, number, anchorTick, afterTick, isFinal] = [count(), count(), count(), count(), input.flag()];
    const { state, earlier, room, ending } = readTree(input) as Partial<Checkpoint>;
    const records = recordsOf({ chunks: [input.take(input.remainingBits >> 3)] });
    const checkpoint = checkCheckpoint(rules, { afterTick, records, state, earlier, room, ending });
    return { term, number, isFinal, anchorTick, checkpoint };
  } catch (error) {
    return fail("bad_message", `A checkpoint is malformed: ${messageOf(error).replace("The replay is corrupt. ", "")}`);
  }
}
