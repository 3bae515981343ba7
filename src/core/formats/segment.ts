// Reads and writes a segment: a run of tick records and the state after them. docs/formats.md gives the format.
import { BitReader, BitWriter, malformed } from "../codec/bits.ts";
import { readTree, writeTree } from "../codec/tree.ts";
import type { Result } from "../game/context.ts";
import { readRecord, writeRecord } from "../protocol/record-codec.ts";
import {
  constantsFromV1,
  constantsToV1,
  recordFromV1,
  recordToV1,
  resultFromV1,
  resultToV1,
  stateFromV1,
  stateToV1,
} from "../protocol/v1-conversions.ts";
import type { Constants, State, TickRecord } from "../simulation/state.ts";
import { type Format, readFormat, wrap } from "./envelope.ts";
import type { StoredRoom } from "./stored-room.ts";
import type { StoredDefinition, StoredSegment } from "./stored-segment.ts";

const SEGMENT_FORMAT: Format<{ segment: Segment; room: StoredRoom }> = {
  magic: "ETSG",
  version: 1,
  readers: { 1: (input) => ({ segment: readSegmentV1(input), room: readTree(input) as StoredRoom }) },
  noun: "stored match",
  errorCode: "cannot_open",
};

/** A segment in memory. `StoredSegment` is its stored form. */
export interface Segment {
  readonly definition: StoredDefinition;
  readonly constants: Constants;
  /** The tick before its first record. */
  readonly startTick: number;
  /**
   * Where it starts: from `setup`, from the end of the segment before, or from a state that a deploy made.
   * A match that has outgrown its replay keeps no more records, so after that `"gap"` there is only its last state.
   */
  readonly start: "setup" | "previous" | "gap" | State;
  /** Encoded records, one chunk for each write. */
  readonly chunks: readonly Uint8Array[];
  readonly state: State;
  /** What a rule threw, with the record that it threw on if it ran within a tick. */
  readonly failure: { readonly message: string; readonly record: TickRecord | null } | null;
  readonly result: Result | null;
}

/** A record, with the low 16 bits of the hash of the state after it. */
export type HashedRecord = readonly [record: TickRecord, hash: number];

export function shortHash(hash: number): number {
  return hash & 0xffff;
}

export function encodeChunk(entries: readonly HashedRecord[]): Uint8Array {
  const out = new BitWriter();
  out.list(entries, ([record, hash]) => {
    writeRecord(out, record);
    out.bits(hash, 16);
  });
  return out.finish();
}

export function recordsOf({ chunks }: Segment): HashedRecord[] {
  return chunks.flatMap((chunk) => {
    const input = new BitReader(chunk);
    return input.list((): HashedRecord => [readRecord(input), input.bits(16)]);
  });
}

/** Names every key in the released order, since a tree holds an object's keys in order. */
function storeSegment({ definition, constants, startTick, start, state, failure, result }: Segment): StoredSegment {
  return {
    definition,
    constants: constantsToV1(constants),
    startTick,
    start: typeof start === "string" ? start : stateToV1(start),
    state: stateToV1(state),
    failure: failure && { message: failure.message, record: failure.record && recordToV1(failure.record) },
    result: result && resultToV1(result),
  };
}

/** Writes the newest version. */
export function writeSegment(out: BitWriter, segment: Segment): void {
  writeTree(out, storeSegment(segment));
  out.list(segment.chunks, (chunk) => {
    out.unsigned(chunk.length);
    out.append(chunk);
  });
}

export function readSegmentV1(input: BitReader): Segment {
  const { definition, constants, startTick, start, state, failure, result } = readTree(input) as StoredSegment;
  if (!definition || !state) malformed("A segment is missing.");
  return {
    definition,
    constants: constantsFromV1(constants),
    startTick,
    start: typeof start === "string" ? start : stateFromV1(start),
    chunks: input.list(() => input.take(input.unsigned())),
    state: stateFromV1(state),
    failure: failure && { message: failure.message, record: failure.record && recordFromV1(failure.record) },
    result: result && resultFromV1(result),
  };
}

/** `room` holds the seats and their tokens. It shares the segment's row, so one write a second covers both. */
export function encodeStored(segment: Segment, room: StoredRoom): Uint8Array {
  const out = new BitWriter();
  writeSegment(out, segment);
  writeTree(out, room);
  return wrap(SEGMENT_FORMAT, out.finish());
}

export function decodeStored(bytes: Uint8Array): { segment: Segment; room: StoredRoom } {
  return readFormat(SEGMENT_FORMAT, bytes);
}
