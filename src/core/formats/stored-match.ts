// What a match keeps in its rows: segments, each with the room, and the keyframes that large states are patched against.
import { BitReader, BitWriter } from "../codec/bits.ts";
import { encodeTree, readTree } from "../codec/tree.ts";
import { fail } from "../errors.ts";
import type { State } from "../simulation/state.ts";
import { type Format, lengthOf, peek, readFormat, reading, wrap } from "./envelope.ts";
import { KEYFRAME_PREFIX, type RowSource, SEGMENT_PREFIX, joinRows } from "./rows.ts";
import {
  type PartlyRead,
  encodeSegmentV2,
  readSegmentV1,
  readSegmentV2,
  segmentOf,
  wholeBulkOf,
} from "./segment-codec.ts";
import type { Segment } from "./segment.ts";
import type { StoredRoom } from "./stored-room.ts";
import type { Bulk } from "./stored-segment.ts";

/** Which keyframe a segment's patch is against, and how many bytes a newer one would have saved by now. */
export interface KeyframeUse {
  readonly number: number;
  readonly wastedBytes: number;
}

/** A stored segment, read no further than a replay needs. */
export interface StoredEntry {
  /** The bytes of a segment in version 2. One in version 1 does not say where it ends, so it has been read. */
  readonly body: Uint8Array | Segment;
  readonly keyframe: KeyframeUse | null;
  readonly room: StoredRoom;
}

const STORED = { noun: "stored match", errorCode: "cannot_open" };

const SEGMENT_FORMAT: Format<StoredEntry> = {
  magic: "ETSG",
  version: 2,
  readers: {
    1: (input) => ({ body: readSegmentV1(input), keyframe: null, room: readTree(input) as StoredRoom }),
    2: (input) => ({
      keyframe: input.flag() ? { number: input.unsigned(), wastedBytes: input.unsigned() } : null,
      body: input.take(input.unsigned()),
      room: readTree(input) as StoredRoom,
    }),
  },
  ...STORED,
};

const KEYFRAME_FORMAT: Format<Uint8Array> = {
  magic: "ETKF",
  version: 2,
  readers: { 2: (input) => input.take(input.remainingBits >> 3) },
  ...STORED,
};

/** `room` holds the seats and their tokens. It shares the segment's row, so one write a second covers both. */
export function encodeStored(
  segment: Segment,
  room: StoredRoom,
  bulk = wholeBulkOf(segment),
  keyframe: KeyframeUse | null = null,
): Uint8Array {
  return wrapEntry(encodeSegmentV2(segment, bulk), keyframe, room);
}

/** An entry that has been read, in the newest version. */
export function encodeEntry({ body, keyframe, room }: StoredEntry): Uint8Array {
  return body instanceof Uint8Array ? wrapEntry([body], keyframe, room) : encodeStored(body, room);
}

function wrapEntry(body: Uint8Array[], keyframe: KeyframeUse | null, room: StoredRoom): Uint8Array {
  const out = new BitWriter();
  out.flag(keyframe);
  for (const number of keyframe ? [keyframe.number, keyframe.wastedBytes] : []) out.unsigned(number);
  out.unsigned(lengthOf(body));
  return wrap(SEGMENT_FORMAT, out.finish(), ...body, encodeTree(room));
}

export function readEntry(bytes: Uint8Array): StoredEntry {
  return readFormat(SEGMENT_FORMAT, bytes);
}

function readBody({ body }: StoredEntry, stateOf: (read: PartlyRead) => State): Segment {
  if (!(body instanceof Uint8Array)) return body;
  return reading(SEGMENT_FORMAT, () => {
    const read = readSegmentV2(body);
    const state = stateOf(read);
    return { ...segmentOf(read, () => state) };
  });
}

/** `keyframe` is the one that the entry names, if it names one. */
export function segmentIn(entry: StoredEntry, keyframe?: Bulk): Segment {
  return readBody(entry, (read) => read.readState(keyframe));
}

/** Quicker than `segmentIn`, but the result is good only for `writeSegmentV1`. */
export function segmentToCopy(entry: StoredEntry, keyframe?: Bulk): Segment {
  return readBody(entry, (read) => (read.bulk.isPatch ? read.readState(keyframe) : read.stateToCopy()));
}

export function decodeStored(bytes: Uint8Array, keyframe?: Bulk): { segment: Segment; room: StoredRoom } {
  const entry = readEntry(bytes);
  return { segment: segmentIn(entry, keyframe), room: entry.room };
}

/** `tree` is the bulk of a state. */
export function encodeKeyframe(tree: Uint8Array): Uint8Array {
  return wrap(KEYFRAME_FORMAT, tree);
}

/** Returns the keyframe's tree, and the bytes that its rows take. */
export function readKeyframe(rows: RowSource, number: number): { tree: Uint8Array; storedBytes: number } {
  const bytes = joinRows(rows, KEYFRAME_PREFIX, number);
  if (bytes.length === 0) fail("cannot_open", `The stored match is corrupt: keyframe ${number} is missing.`);
  return { tree: readFormat(KEYFRAME_FORMAT, bytes), storedBytes: bytes.length };
}

export function decodeKeyframe(tree: Uint8Array): Bulk {
  return reading(KEYFRAME_FORMAT, () => readTree(new BitReader(tree)) as Bulk);
}

/** All that recovery reads: the rows of the last segment, and of its keyframe if it has one. */
export function recoveryRows(source: RowSource, lastSegment: number): Map<string, Uint8Array> {
  const rows = new Map<string, Uint8Array>();
  const copying: RowSource = {
    get(key) {
      const row = source.get(key);
      if (row) rows.set(key, row);
      return row;
    },
  };
  const keyframe = keyframeNamedBy(joinRows(copying, SEGMENT_PREFIX, lastSegment));
  if (keyframe !== null) joinRows(copying, KEYFRAME_PREFIX, keyframe);
  return rows;
}

/** It looks only at the first bytes. If they are damaged, opening the segment says so. */
function keyframeNamedBy(bytes: Uint8Array): number | null {
  try {
    const { version, content } = peek(bytes);
    const input = new BitReader(content);
    return version > 1 && input.flag() ? input.unsigned() : null;
  } catch {
    return null;
  }
}
