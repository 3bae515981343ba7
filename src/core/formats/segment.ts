// A stretch of a match: its records, and the state that they lead to. docs/formats.md gives the format.
import { BitReader, BitWriter } from "../codec/bits.ts";
import { readTree, writeTree } from "../codec/tree.ts";
import type { Result } from "../game/context.ts";
import { readRecord, writeRecord } from "../protocol/record-codec.ts";
import type { Constants, State, TickRecord } from "../simulation/state.ts";
import type { StoredDefinition } from "./definition.ts";
import { type Format, unwrap, wrap } from "./envelope.ts";
import type { StoredRoom } from "./stored-room.ts";

const SEGMENT_FORMAT: Format = { magic: "ETSG", version: 1, noun: "stored match", errorCode: "cannot_open" };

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

export function writeSegment(out: BitWriter, { chunks, ...rest }: Segment): void {
  writeTree(out, rest);
  out.list(chunks, (chunk) => {
    out.unsigned(chunk.length);
    out.append(chunk);
  });
}

export function readSegment(input: BitReader): Segment {
  const rest = readTree(input) as Omit<Segment, "chunks">;
  return { ...rest, chunks: input.list(() => input.take(input.unsigned())) };
}

/** `room` holds the seats and their tokens. It shares the segment's row, so one write a second covers both. */
export function encodeStored(segment: Segment, room: StoredRoom): Uint8Array {
  const out = new BitWriter();
  writeSegment(out, segment);
  writeTree(out, room);
  return wrap(SEGMENT_FORMAT, out.finish());
}

export function decodeStored(bytes: Uint8Array): { segment: Segment; room: StoredRoom } {
  const input = new BitReader(unwrap(SEGMENT_FORMAT, bytes));
  return { segment: readSegment(input), room: readTree(input) as StoredRoom };
}
