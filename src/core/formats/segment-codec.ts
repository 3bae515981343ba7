// A segment's bytes in each version, as storage and replays share them. docs/formats.md gives the formats.
import { BitReader, BitWriter, bitLength, malformed } from "../codec/bits.ts";
import { type EncodedTree, readTree, writeTree } from "../codec/tree.ts";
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
import type { StateV1 } from "../protocol/v1-types.ts";
import type { State } from "../simulation/state.ts";
import type { Segment } from "./segment.ts";
import { applyPatch } from "./state-patch.ts";
import type { Bulk, Patch, StoredSegment, StoredSegmentV2 } from "./stored-segment.ts";

/** The most that a reader and a writer move in one step. */
const COPIED_BITS = 24;

/** The bulk of a state as a tree: all of it, or a patch against a keyframe. */
export interface EncodedBulk {
  readonly isPatch: boolean;
  readonly bytes: Uint8Array;
}

/** A segment whose state is put together only when it is asked for, since that costs as much as the state is large. */
export interface PartlyRead {
  readonly head: Omit<Segment, "state" | "start"> & { readonly start: Segment["start"] | "state" };
  readonly bulk: EncodedBulk;
  /** `keyframe` is needed if the bulk is a patch. */
  readState(keyframe: Bulk | undefined): State;
  /** For a whole bulk: a state that is good only for `writeSegmentV1`, because its frame is still encoded. */
  stateToCopy(): State;
}

export function bulkOf({ secret, timers, frame }: State): Bulk {
  return [secret, timers, ...frame] as Bulk;
}

/** A set bit follows the tree, so that its end can be found without reading it. */
export function wholeBulkOf({ state }: Pick<Segment, "state">): EncodedBulk {
  const out = new BitWriter();
  writeTree(out, bulkOf(state));
  out.flag(true);
  return { isPatch: false, bytes: out.finish() };
}

/** The parts of a whole bulk, with its tables left as bits. Copying those is many times quicker than reading them. */
function splitBulk(bytes: Uint8Array): { secret: unknown; timers: unknown; frame: EncodedTree } {
  const input = new BitReader(bytes);
  const [arrayTag, length] = [input.unsigned(), input.unsigned()];
  const [secret, timers] = [readTree(input), readTree(input)];
  const startBit = 8 * bytes.length - input.remainingBits;
  const lastByte = bytes.at(-1)!;
  const trailingBits = bitLength(lastByte & -lastByte);
  const frame: EncodedTree = (out) => {
    out.unsigned(arrayTag);
    out.unsigned(length - 2);
    const tables = new BitReader(bytes.subarray(startBit >> 3));
    tables.bits(startBit & 7);
    for (let count; (count = Math.min(COPIED_BITS, tables.remainingBits - trailingBits)) > 0;)
      out.bits(tables.bits(count), count);
  };
  return { secret, timers, frame };
}

/** Names every key in the released order, since a tree holds an object's keys in order. */
function storeSegment(segment: Segment): StoredSegment {
  const { definition, constants, startTick, start, state, failure, result, givenSecret, cut } = segment;
  return {
    definition,
    constants: constantsToV1(constants),
    startTick,
    start: typeof start === "string" ? start : stateToV1(start),
    state: stateToV1(state),
    failure: failure && { message: failure.message, record: failure.record && recordToV1(failure.record) },
    result: result && resultToV1(result),
    givenSecret: start === "setup" ? givenSecret : undefined,
    cut,
  };
}

function readHead(input: BitReader, stored: StoredSegment | StoredSegmentV2): Omit<Segment, "state" | "start"> {
  const { definition, constants, startTick, state, failure, result, givenSecret, cut, hash = 1 } = stored;
  if (!definition || !state) malformed("A segment is missing.");
  if (hash !== 1 && hash !== 2) malformed("A segment has an unknown hash.");
  return {
    definition,
    constants: constantsFromV1(constants),
    hashVersion: hash,
    startTick,
    chunks: input.list(() => input.take(input.unsigned())),
    failure: failure && { message: failure.message, record: failure.record && recordFromV1(failure.record) },
    result: result && resultFromV1(result),
    givenSecret,
    cut,
  };
}

function writeChunks(out: BitWriter, { chunks }: Segment): void {
  out.list(chunks, (chunk) => {
    out.unsigned(chunk.length);
    out.append(chunk);
  });
}

/** Only replays for old pages are still written in version 1. */
export function writeSegmentV1(out: BitWriter, segment: Segment): void {
  writeTree(out, { ...storeSegment(segment), hash: segment.hashVersion === 1 ? undefined : segment.hashVersion });
  writeChunks(out, segment);
}

export function readSegmentV1(input: BitReader): Segment {
  const stored = readTree(input) as StoredSegment;
  const { start, state } = stored;
  const head = readHead(input, stored);
  return { ...head, start: typeof start === "string" ? start : stateFromV1(start), state: stateFromV1(state) };
}

/** Returns the bytes in two pieces, so that a large bulk is not copied. */
export function encodeSegmentV2(segment: Segment, bulk: EncodedBulk): Uint8Array[] {
  const whole = storeSegment(segment);
  const { frame: _frame, secret: _secret, timers: _timers, ...state } = whole.state;
  const start = segment.start === segment.state ? "state" : whole.start;
  const out = new BitWriter();
  writeTree(out, { ...whole, start, state, hash: segment.hashVersion } satisfies StoredSegmentV2);
  writeChunks(out, segment);
  out.flag(bulk.isPatch);
  return [out.finish(), bulk.bytes];
}

export function readSegmentV2(bytes: Uint8Array): PartlyRead {
  const input = new BitReader(bytes);
  const stored = readTree(input) as StoredSegmentV2;
  const { start } = stored;
  const head = readHead(input, stored);
  const bulk = { isPatch: input.flag(), bytes: input.take(input.remainingBits >> 3) };
  return {
    head: { ...head, start: typeof start === "string" ? start : stateFromV1(start) },
    bulk,
    readState(keyframe) {
      const tree = readTree(new BitReader(bulk.bytes));
      const parts = bulk.isPatch ? applyPatch(keyframe ?? malformed("A keyframe is missing."), tree as Patch) : tree;
      const [secret, timers, ...frame] = parts as unknown[];
      return stateFromV1({ ...stored.state, secret, timers, frame } as StateV1);
    },
    stateToCopy: () => stateFromV1({ ...stored.state, ...splitBulk(bulk.bytes) } as unknown as StateV1),
  };
}

/** Makes a segment of its head. `stateOf` is called whenever its state is read. */
export function segmentOf({ head }: PartlyRead, stateOf: () => State): Segment {
  return {
    ...head,
    get start() {
      return head.start === "state" ? stateOf() : head.start;
    },
    get state() {
      return stateOf();
    },
  };
}
