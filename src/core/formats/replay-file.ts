// A replay is a match's segments in order, without the room that holds identities and tokens.
import { BitWriter } from "../codec/bits.ts";
import { fail } from "../errors.ts";
import { type Format, readFormat, wrap } from "./envelope.ts";
import { joinRows } from "./rows.ts";
import { type Segment, decodeStored, readSegmentV1, writeSegment } from "./segment.ts";

const REPLAY_FORMAT: Format<Segment[]> = {
  magic: "ETRP",
  version: 1,
  readers: { 1: (input) => input.list(() => readSegmentV1(input)) },
  noun: "replay",
  errorCode: "bad_replay",
};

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
  const segments = readFormat(REPLAY_FORMAT, ArrayBuffer.isView(bytes) ? bytes : new Uint8Array(bytes));
  if (segments.length === 0) fail("bad_replay", "The replay is corrupt. A segment is missing.");
  return segments;
}
