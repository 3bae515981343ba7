// Writes a replay from a match's rows, one segment at a time, so that its memory does not grow with the replay.
import { BitWriter } from "../codec/bits.ts";
import { concatenate, lengthOf, wrapPieces } from "./envelope.ts";
import { REPLAY_FORMAT } from "./replay-file.ts";
import { type RowSource, SEGMENT_PREFIX, joinRows, lastSegmentOf } from "./rows.ts";
import { encodeSegmentV2, wholeBulkOf, writeSegmentV1 } from "./segment-codec.ts";
import { type Segment, encodeChunk } from "./segment.ts";
import { type StoredEntry, decodeKeyframe, readEntry, readKeyframe, segmentToCopy } from "./stored-match.ts";
import type { Bulk } from "./stored-segment.ts";

export type ReplayVersion = 1 | 2;

/** Version 1 has no patches, so it repeats a large state. This much may go on that, spread evenly over the match. */
const MAX_REPEATED_BYTES = 24_000_000;
/** Segments whose states are left out wait in memory to be joined, so a state is kept after this many bytes of records. */
const MAX_JOINED_BYTES = 4_000_000;
const NO_BYTES = new Uint8Array();

/** Which of a match's segments make its replay. */
export interface ReplayRange {
  readonly first: number;
  readonly last: number;
  /** The cuts after the first. Each only repeats the state before it. */
  readonly skipped: readonly number[];
}

/** Rows before the range may still be there, while a download keeps them. Throws `"cannot_open"`. */
export function replayRangeOf(rows: RowSource, last: number): ReplayRange {
  const { stretches = [] } = last < 0 ? {} : readEntry(joinRows(rows, SEGMENT_PREFIX, last)).room;
  const [first = 0, ...skipped] = stretches.map(({ firstSegment }) => firstSegment);
  return { first, last, skipped };
}

function* entriesOf(rows: RowSource, range: ReplayRange): Generator<StoredEntry & { readonly number: number }> {
  for (let number = range.first; number <= range.last; number++) {
    if (range.skipped.includes(number)) continue;
    const bytes = joinRows(rows, SEGMENT_PREFIX, number);
    if (bytes.length > 0) yield { ...readEntry(bytes), number };
  }
}

function framed(isKeyframe: boolean, pieces: Uint8Array[]): Uint8Array[] {
  const out = new BitWriter();
  out.flag(isKeyframe);
  out.unsigned(lengthOf(pieces));
  return [out.finish(), ...pieces];
}

/** What was stored in version 2 is copied without being read. */
function* contentV2(rows: RowSource, range: ReplayRange): Generator<Uint8Array> {
  let sentKeyframe: number | undefined;
  for (const { body, keyframe } of entriesOf(rows, range)) {
    if (keyframe && keyframe.number !== sentKeyframe) {
      sentKeyframe = keyframe.number;
      yield* framed(true, [readKeyframe(rows, sentKeyframe).tree]);
    }
    yield* framed(false, body instanceof Uint8Array ? [body] : encodeSegmentV2(body, wholeBulkOf(body)));
  }
}

/** Joins a segment to the next where its state would be repeated too often. It yields null for each that it holds back. */
function* segmentsV1(rows: RowSource, range: ReplayRange): Generator<Segment | null> {
  let base: { readonly number: number; readonly bulk: Bulk; readonly bytes: number } | undefined;
  let held: Segment | undefined;
  let repeatedBytes = 0;
  for (const entry of entriesOf(rows, range)) {
    const { keyframe, number } = entry;
    if (keyframe && keyframe.number !== base?.number) {
      const { tree } = readKeyframe(rows, keyframe.number);
      base = { number: keyframe.number, bulk: decodeKeyframe(tree), bytes: tree.length };
    }
    let segment = segmentToCopy(entry, base?.bulk);
    // A chunk is a view of its row, so one that may be held is copied.
    if (keyframe) segment = { ...segment, chunks: segment.chunks.map((chunk) => chunk.slice()) };
    if (held && segment.start === "previous" && segment.hashVersion === held.hashVersion)
      segment = {
        ...segment,
        start: held.start,
        givenSecret: held.givenSecret,
        cut: held.cut,
        startTick: held.startTick,
        chunks: [...held.chunks, ...segment.chunks],
      };
    else if (held) yield held;
    const stateBytes = keyframe ? base!.bytes : 0;
    const shareDone = (number + 1 - range.first) / (range.last + 1 - range.first);
    const isAffordable = repeatedBytes + stateBytes <= MAX_REPEATED_BYTES * shareDone;
    held = !keyframe || isAffordable || lengthOf(segment.chunks) >= MAX_JOINED_BYTES ? undefined : segment;
    if (!held) repeatedBytes += stateBytes;
    yield held ? null : segment;
  }
  if (held) yield held;
}

/** The list's length comes before the first segment. Every piece ends in a chunk, and so on a whole byte. */
function pieceV1(segment: Segment, listLength: number | null): Uint8Array {
  const out = new BitWriter();
  if (listLength !== null) out.unsigned(listLength);
  writeSegmentV1(out, segment.chunks.length > 0 ? segment : { ...segment, chunks: [encodeChunk([])] });
  return out.finish();
}

function* contentV1(rows: RowSource, range: ReplayRange, count: number): Generator<Uint8Array> {
  let isFirst = true;
  for (const segment of segmentsV1(rows, range)) {
    yield segment ? pieceV1(segment, isFirst ? count : null) : NO_BYTES;
    isFirst &&= !segment;
  }
}

/**
 * A replay begins with its length, so the rows are read twice, and must not change in between. This is the first pass.
 * It yields the bytes of each step so that its caller can pause, and returns the file's pieces, which are the second.
 */
export function* prepareReplay(
  rows: RowSource,
  range: ReplayRange,
  version: ReplayVersion,
): Generator<number, Generator<Uint8Array>> {
  const format = { magic: REPLAY_FORMAT.magic, version };
  let length = 0;
  if (version === 2) {
    for (const piece of contentV2(rows, range)) {
      length += piece.length;
      yield piece.length;
    }
    return wrapPieces(format, length, contentV2(rows, range));
  }
  let count = 0;
  for (const segment of segmentsV1(rows, range)) {
    const bytes = segment && count++ > 0 ? pieceV1(segment, null).length : 0;
    length += bytes;
    yield bytes;
  }
  // The first piece is measured last, because it holds the count.
  for (const piece of contentV1(rows, range, count)) {
    length += piece.length;
    yield piece.length;
    if (piece.length > 0) break;
  }
  return wrapPieces(format, length, contentV1(rows, range, count));
}

/** The whole file at once, for rows that are in memory anyway. */
export function replayFromRows(
  rows: ReadonlyMap<string, Uint8Array>,
  version: ReplayVersion = 2,
): Uint8Array<ArrayBuffer> {
  const steps = prepareReplay(rows, replayRangeOf(rows, lastSegmentOf(rows.keys())), version);
  for (;;) {
    const step = steps.next();
    if (step.done) return concatenate([...step.value]);
  }
}
