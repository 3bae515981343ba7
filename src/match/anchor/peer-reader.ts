// Checks and decodes what a page sends its anchor. A bad message closes its sender.
import { malformed } from "../../core/codec/bits.ts";
import { decodeUtf8 } from "../../core/codec/utf8.ts";
import { fail } from "../../core/errors.ts";
import { concatenate, lengthOf } from "../../core/formats/envelope.ts";
import * as is from "../../core/formats/shapes.ts";
import { LAST_PIECE, MORE_PIECES } from "../../core/protocol/messages.ts";
import * as wire from "../../core/protocol/peer/anchor-messages.ts";
import type { Connection } from "../connections/connection.ts";

/** A signal in which every character is escaped is larger, but no honest one comes near this. */
const MAX_JSON_BYTES = 2 * wire.MAX_SIGNAL_LENGTH;

const SHAPES: Readonly<Record<wire.ToAnchor["type"], is.Check>> = {
  signal: is.objectOf({ to: is.count, text: is.textOf(wire.MAX_SIGNAL_LENGTH) }),
  report: is.objectOf({
    fitness: is.between(wire.FITNESS.unfit, wire.FITNESS.fit),
    links: is.listOf(is.tupleOf(is.count, is.between(0, wire.MAX_REPORTED_RTT_MS)), 2 * wire.MAX_PEERS),
  }),
  claim: is.objectOf({ term: is.count, silent: is.flag }),
  lost: is.objectOf({ term: is.count, cause: is.part(is.text), peer: is.part(is.count) }),
  fetch: is.objectOf({ term: is.count }),
  refused: is.objectOf({ peer: is.count, problem: is.textOf(wire.MAX_PROBLEM_LENGTH) }),
};

/** Null for a type from a later release. Throws `"too_large"` or `"bad_message"`. */
export function decodeToAnchor(bytes: Uint8Array): wire.ToAnchor | null {
  if (bytes.length > MAX_JSON_BYTES)
    fail("too_large", `A message to the anchor may have ${MAX_JSON_BYTES} bytes, not ${bytes.length}.`);
  let message: wire.ToAnchor | null;
  try {
    message = JSON.parse(decodeUtf8(bytes.subarray(1))) as typeof message;
  } catch {
    malformed("A message to the anchor is not JSON.");
  }
  if (typeof message?.type !== "string") malformed("A message to the anchor has no type.");
  if (!Object.hasOwn(SHAPES, message.type)) return null;
  if (!SHAPES[message.type](message)) malformed(`A message of type "${message.type}" is malformed or too large.`);
  return message;
}

/** Joins the pieces of each connection's checkpoint. */
export class CheckpointPieces {
  readonly #pieces = new WeakMap<Connection, Uint8Array[]>();

  /** Returns the whole checkpoint with its last piece. Only a page that `holds` the match has its pieces kept. */
  add(connection: Connection, message: Uint8Array, holds: boolean): Uint8Array | null {
    const [, marker, index] = message;
    if (message.length < 4 || (marker !== MORE_PIECES && marker !== LAST_PIECE))
      malformed("A piece of a checkpoint is malformed.");
    const earlier = index === 0 ? [] : this.#pieces.get(connection);
    this.#pieces.delete(connection);
    // The first pieces may have come under an older term, or before the anchor left memory.
    if (!holds || earlier?.length !== index) return null;
    const pieces = [...earlier!, message.slice(3)];
    if (lengthOf(pieces) > wire.MAX_CHECKPOINT_BYTES)
      fail("too_large", `A checkpoint may have ${wire.MAX_CHECKPOINT_BYTES} bytes.`);
    if (marker === LAST_PIECE) return concatenate(pieces);
    this.#pieces.set(connection, pieces);
    return null;
  }
}
