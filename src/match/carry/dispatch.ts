// A checkpoint as bytes.
import { BitReader, BitWriter, malformed } from "../../core/codec/bits.ts";
import { readTree, writeTree } from "../../core/codec/tree.ts";
import { fail, messageOf } from "../../core/errors.ts";
import { encodeChunk, recordsOf } from "../../core/formats/segment.ts";
import * as is from "../../core/formats/shapes.ts";
import type { Rules } from "../../core/game/rules.ts";
import { MAX_CHECKPOINT_BYTES, type PeerId } from "../../core/protocol/peer/anchor-messages.ts";
import { stateToV1 } from "../../core/protocol/v1-conversions.ts";
import { checkCheckpoint } from "./check-checkpoint.ts";
import type { Checkpoint } from "./checkpoint.ts";

/** A checkpoint as it is sent. */
export interface Dispatch {
  readonly term: number;
  /** What the receiver answers with, once it has the checkpoint. With 0 it does not answer. */
  readonly number: number;
  /** Whether the sender has stopped, so that nothing follows in this term. */
  readonly isFinal: boolean;
  /** The last tick that the sender knows the anchor to have. */
  readonly anchorTick: number;
  /** From the authority: the standby whose answers it no longer counts. This checkpoint has all that they covered. */
  readonly relieved?: PeerId | undefined;
  /** From the standby: it asks to be the authority, as with the message `claim`. */
  readonly claim?: { readonly silent: boolean } | undefined;
  readonly checkpoint: Checkpoint;
}

const isRequest = is.objectOf({ relieved: is.part(is.count), claim: is.part(is.objectOf({ silent: is.flag })) });

export function encodeDispatch({
  term,
  number,
  isFinal,
  anchorTick,
  relieved,
  claim,
  checkpoint,
}: Dispatch): Uint8Array {
  const { afterTick, records, state, earlier, room, parting, ending } = checkpoint;
  const out = new BitWriter();
  for (const count of [term, number, anchorTick, afterTick]) out.unsigned(count, 6);
  out.flag(isFinal);
  writeTree(out, { state: state && stateToV1(state), earlier, room, parting, ending, relieved, claim });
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
    const { state, earlier, room, parting, ending, relieved, claim } = readTree(input) as Partial<
      Checkpoint & Dispatch
    >;
    if (!isRequest({ relieved, claim })) malformed("What it asks of the anchor is damaged.");
    const records = recordsOf({ chunks: [input.take(input.remainingBits >> 3)] });
    const checkpoint = checkCheckpoint(rules, { afterTick, records, state, earlier, room, parting, ending });
    return { term, number, isFinal, anchorTick, relieved, claim, checkpoint };
  } catch (error) {
    return fail("bad_message", `A checkpoint is malformed: ${messageOf(error).replace("The replay is corrupt. ", "")}`);
  }
}
