// Reads a replay: a match's segments in order, without the room that holds identities and tokens.
import { BitReader } from "../codec/bits.ts";
import { readTree } from "../codec/tree.ts";
import { fail } from "../errors.ts";
import type { State } from "../simulation/state.ts";
import { checkHead, checkRecords, checkState, requireSound } from "./check-replay.ts";
import { type Format, bytesOf, readFormat, reading } from "./envelope.ts";
import { type PartlyRead, readSegmentV1, readSegmentV2, segmentOf } from "./segment-codec.ts";
import { type HashedRecord, type Segment, recordsOf } from "./segment.ts";
import type { Bulk } from "./stored-segment.ts";

export const REPLAY_FORMAT: Format<Segment[]> = {
  magic: "ETRP",
  version: 2,
  readers: { 1: readReplayV1, 2: readReplayV2 },
  noun: "replay",
  errorCode: "bad_replay",
};

function readReplayV1(input: BitReader): Segment[] {
  return input.list(() => {
    const segment = readSegmentV1(input);
    checkHead(segment);
    requireSound((segment.start as unknown) !== "state", "The head of a segment");
    checkState(segment.state);
    return segment;
  });
}

/** A small patch can stand for a large state, so only the patched state that was last asked for is kept. */
function readReplayV2(input: BitReader): Segment[] {
  const segments: Segment[] = [];
  let keyframe: Bulk | undefined;
  let kept: { readonly read: PartlyRead; readonly state: State } | undefined;

  function segmentIn(bytes: Uint8Array, base: Bulk | undefined): Segment {
    const read = readSegmentV2(bytes);
    checkHead(read.head);
    const whole = read.bulk.isPatch ? null : checkState(read.readState(undefined));
    return segmentOf(read, () => {
      if (whole) return whole;
      if (kept?.read !== read) kept = { read, state: reading(REPLAY_FORMAT, () => checkState(read.readState(base))) };
      return kept.state;
    });
  }

  while (input.remainingBits > 0) {
    const isKeyframe = input.flag();
    const bytes = input.take(input.unsigned());
    if (isKeyframe) keyframe = readTree(new BitReader(bytes)) as Bulk;
    else segments.push(segmentIn(bytes, keyframe));
  }
  return segments;
}

export function decodeReplay(bytes: Uint8Array | ArrayBuffer): Segment[] {
  if (typeof bytes?.byteLength !== "number") fail("bad_replay", "A replay is a Uint8Array or an ArrayBuffer.");
  const segments = readFormat(REPLAY_FORMAT, bytesOf(bytes));
  if (segments.length === 0) fail("bad_replay", "The replay is corrupt. A segment is missing.");
  return segments;
}

/** The records of a replay's segment. It throws `"bad_replay"`. */
export function replayRecordsOf(segment: Segment): HashedRecord[] {
  return checkRecords(reading(REPLAY_FORMAT, () => recordsOf(segment)));
}
