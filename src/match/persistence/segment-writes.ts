// Turns a segment into rows, and keeps count of the rows that it has.
import { storeDefinition } from "../../core/formats/definition.ts";
import { KEYFRAME_PREFIX, SEGMENT_PREFIX, keysOf, numberOfRow, splitIntoRows } from "../../core/formats/rows.ts";
import { RECORDED_HASH, type Segment } from "../../core/formats/segment.ts";
import { encodeStored } from "../../core/formats/stored-match.ts";
import type { StoredRoom, StoredStretch } from "../../core/formats/stored-room.ts";
import type { Cut } from "../../core/formats/stored-segment.ts";
import type { Simulation } from "../../core/simulation/simulation.ts";
import type { Write } from "../ports.ts";
import { type BulkPlan, type Keyframe, planBulk } from "./keyframes.ts";

/** What a segment holds in place of the room, when nothing will be recovered from it. */
export const NO_ROOM = {} as StoredRoom;

/** What storage holds of the current segment. */
export interface Written {
  readonly segment: Segment;
  readonly number: number;
  /** The size of the segment's own rows. It is 0 before its first write. */
  readonly bytes: number;
  readonly keyframe: Keyframe | null;
  /** The size of the finished segments, with their keyframes. */
  readonly replayBytes: number;
  /** Undefined until the replay is first cut. */
  readonly stretches?: readonly StoredStretch[] | undefined;
}

/** A segment and its place, before it has been encoded. */
export type Placed = Omit<Written, "bytes" | "keyframe">;

export interface Plan {
  readonly write: Write;
  readonly written: Written;
  readonly stateBytes: number;
}

/** A segment that has not been written yet. */
export function segmentStarting(
  { rules, constants, state }: Simulation,
  start: Segment["start"],
  after?: Written,
): Written {
  const segment: Segment = {
    definition: storeDefinition(rules),
    constants,
    hashVersion: RECORDED_HASH,
    startTick: state.tick,
    start,
    chunks: [],
    state,
    failure: null,
    result: null,
  };
  const [number, replayBytes] = after ? [after.number + 1, replayBytesWith(after)] : [0, 0];
  return { segment, number, bytes: 0, keyframe: null, replayBytes, stretches: after?.stretches };
}

/** The size of a keyframe that was written during this segment. An older one belongs to a finished segment, and stays. */
function ownKeyframeBytes({ keyframe, number }: Written): number {
  return keyframe?.number === number ? keyframe.storedBytes : 0;
}

export function replayBytesWith(written: Written): number {
  return written.replayBytes + written.bytes + ownKeyframeBytes(written);
}

export function keysOwnedBy(written: Written): string[] {
  const { number, bytes } = written;
  return [...keysOf(SEGMENT_PREFIX, number, bytes), ...keysOf(KEYFRAME_PREFIX, number, ownKeyframeBytes(written))];
}

export function encode(
  placed: Placed,
  { encoded, keyframe, newKeyframe, stateBytes }: BulkPlan,
  room: StoredRoom,
): Plan {
  const { segment, number, replayBytes, stretches } = placed;
  const bytes = encodeStored(segment, room === NO_ROOM ? room : { ...room, replayBytes, stretches }, encoded, keyframe);
  const put = new Map([
    ...(newKeyframe ? splitIntoRows(KEYFRAME_PREFIX, number, newKeyframe) : []),
    ...splitIntoRows(SEGMENT_PREFIX, number, bytes),
  ]);
  return { write: { put, delete: [] }, written: { ...placed, bytes: bytes.length, keyframe }, stateBytes };
}

/** Adds `next` to a plan. The two are one transaction. */
export function followedBy({ write }: Plan, next: Plan): Plan {
  const { deleteBefore = 0 } = next.write;
  const put = new Map([...write.put, ...next.write.put].filter(([key]) => numberOfRow(key) >= deleteBefore));
  return { ...next, write: { ...next.write, put, delete: [...write.delete, ...next.write.delete] } };
}

/**
 * Writes a segment that holds only the state, with a keyframe of its own, so that it needs no earlier row.
 * `keep` is given the stretch that it begins, and returns all that are to be kept.
 */
export function planCut(
  after: Written,
  cut: Cut,
  room: StoredRoom,
  playMs: number,
  keep: (next: StoredStretch) => StoredStretch[],
): Plan {
  const { state } = after.segment;
  const number = after.number + 1;
  const bulk = planBulk(state, state, null, number);
  const { stateBytes } = bulk;
  const stretches = keep({
    firstSegment: number,
    startTick: state.tick,
    startMs: playMs,
    bytesBefore: replayBytesWith(after),
    stateBytes,
  });
  const segment = {
    ...after.segment,
    hashVersion: RECORDED_HASH,
    start: state,
    startTick: state.tick,
    chunks: [],
    cut,
  };
  const plan = encode({ segment, number, replayBytes: stretches.at(-1)!.bytesBefore, stretches }, bulk, room);
  return { ...plan, write: { ...plan.write, deleteBefore: stretches[0]!.firstSegment } };
}
