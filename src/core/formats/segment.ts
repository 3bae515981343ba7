// A segment: a run of tick records and the state after them. segment-codec.ts reads and writes it.
import { BitReader, BitWriter } from "../codec/bits.ts";
import type { Result } from "../game/context.ts";
import { readRecord, writeRecord } from "../protocol/record-codec.ts";
import type { Plain } from "../schema/pack.ts";
import type { HashVersion } from "../simulation/state-hash.ts";
import type { Constants, State, TickRecord } from "../simulation/state.ts";
import type { Cut, StoredDefinition } from "./stored-segment.ts";

/** The hash that new records get. */
export const RECORDED_HASH: HashVersion = 2;

/** A segment in memory. `StoredSegment` is its stored form. */
export interface Segment {
  readonly definition: StoredDefinition;
  readonly constants: Constants;
  /** Which hash its records have. */
  readonly hashVersion: HashVersion;
  /** The tick before its first record. */
  readonly startTick: number;
  /**
   * Where it starts: from `setup`, from the end of the segment before, or from a state that a deploy made.
   * A match that has outgrown its replay keeps no more records, so after that `"gap"` there is only its last state.
   */
  readonly start: "setup" | "previous" | "gap" | State;
  /** In the segment that starts from `setup`: the part of the secret that the backend gave. */
  readonly givenSecret?: Plain | undefined;
  /** In a segment that a replay can begin with when all before it is deleted. It has a state, and no records. */
  readonly cut?: Cut | undefined;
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

export function recordsOf({ chunks }: Pick<Segment, "chunks">): HashedRecord[] {
  return chunks.flatMap((chunk) => {
    const input = new BitReader(chunk);
    return input.list((): HashedRecord => [readRecord(input), input.bits(16)]);
  });
}
