// What a standby answers its authority: the number of a checkpoint that it has, or a request for the whole state.
import { BitReader, BitWriter, malformed } from "../../../src/core/codec/bits.ts";

/** No checkpoint that is answered has this number. */
export const NEEDS_STATE = 0;
const MAX_ANSWER_BYTES = 16;

export function encodeAnswer(number: number): Uint8Array {
  const out = new BitWriter();
  out.unsigned(number, 6);
  return out.finish();
}

export function decodeAnswer(bytes: Uint8Array): number {
  if (bytes.length > MAX_ANSWER_BYTES) malformed(`A standby's answer cannot have ${bytes.length} bytes.`);
  return new BitReader(bytes).unsigned(6);
}
