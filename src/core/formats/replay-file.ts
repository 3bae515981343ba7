// A replay is a match's segments in order, without the room that holds identities and tokens.
import { BitReader, BitWriter } from "../codec/bits.ts";
import { fail, messageOf } from "../errors.ts";
import { type Format, unwrap, wrap } from "./envelope.ts";
import { joinRows } from "./rows.ts";
import { type Segment, decodeStored, readSegment, writeSegment } from "./segment.ts";

const REPLAY_FORMAT: Format = { magic: "ETRP", version: 1, noun: "replay", errorCode: "bad_replay" };

export function encodeReplay(segments: readonly Segment[]): Uint8Array<ArrayBuffer> {
  const out = new BitWriter();
  out.list(segments, (segment) => writeSegment(out, segment));
  return wrap(REPLAY_FORMAT, out.finish());
}

export function replayFromRows(rows: ReadonlyMap<string, Uint8Array>): Uint8Array {
  return encodeReplay(joinRows(rows).map(({ bytes }) => decodeStored(bytes).segment));
}

export function decodeReplay(bytes: Uint8Array | ArrayBuffer): Segment[] {
  if (typeof bytes?.byteLength !== "number") fail("bad_replay", "A replay is a Uint8Array or an ArrayBuffer.");
  const input = new BitReader(unwrap(REPLAY_FORMAT, ArrayBuffer.isView(bytes) ? bytes : new Uint8Array(bytes)));
  try {
    const segments = input.list(() => readSegment(input));
    if (segments.length === 0 || segments.some(({ definition, state }) => !definition || !state))
      throw new Error("A segment is missing.");
    return segments;
  } catch (error) {
    return fail("bad_replay", `The replay is corrupt. ${messageOf(error)}`);
  }
}
