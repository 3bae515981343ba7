import { fail } from "../../core/errors.ts";
import { storeDefinition } from "../../core/formats/definition.ts";
import { lengthOf } from "../../core/formats/envelope.ts";
import { KEYFRAME_PREFIX, SEGMENT_PREFIX, keysOf, splitIntoRows } from "../../core/formats/rows.ts";
import { type HashedRecord, RECORDED_HASH, type Segment, encodeChunk, shortHash } from "../../core/formats/segment.ts";
import { encodeStored } from "../../core/formats/stored-match.ts";
import type { StoredRoom } from "../../core/formats/stored-room.ts";
import type { Result } from "../../core/game/context.ts";
import type { Simulation } from "../../core/simulation/simulation.ts";
import type { State, TickRecord } from "../../core/simulation/state.ts";
import type { Write } from "../ports.ts";
import { type Keyframe, MAX_STORED_BYTES, planBulk } from "./keyframes.ts";

/** Every write repeats the segment's records, so it is kept short. A replay can seek to the end of any segment. */
const SEGMENT_SECONDS = 20;
const SEGMENT_RECORD_BYTES = 256 * 1024;
/** A page holds a whole replay in memory. Past this, the match goes on and its replay skips to the last frame. */
export const MAX_REPLAY_BYTES = 24_000_000;

/** What storage holds of the current segment. */
export interface Written {
  readonly segment: Segment;
  readonly number: number;
  /** The size of the segment's own rows. It is 0 before its first write. */
  readonly bytes: number;
  readonly keyframe: Keyframe | null;
  /** The size of the finished segments, with their keyframes. */
  readonly replayBytes: number;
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
  return { segment, number, bytes: 0, keyframe: null, replayBytes };
}

/** The size of a keyframe that was written during this segment. An older one belongs to a finished segment, and stays. */
function ownKeyframeBytes({ keyframe, number }: Written): number {
  return keyframe?.number === number ? keyframe.storedBytes : 0;
}

function replayBytesWith(written: Written): number {
  return written.replayBytes + written.bytes + ownKeyframeBytes(written);
}

function keysOwnedBy(written: Written): string[] {
  const { number, bytes } = written;
  return [...keysOf(SEGMENT_PREFIX, number, bytes), ...keysOf(KEYFRAME_PREFIX, number, ownKeyframeBytes(written))];
}

/** Whether new records must go in the next segment. */
function isFull({ segment, keyframe }: Written): boolean {
  const { state, start, startTick, chunks, definition, hashVersion } = segment;
  if (start === "gap") return false;
  // A segment has one hash. And one that starts from a large state would have to repeat that in every write.
  if (hashVersion !== RECORDED_HASH || (keyframe && typeof start !== "string")) return true;
  return state.tick - startTick >= SEGMENT_SECONDS * definition.tickRate || lengthOf(chunks) >= SEGMENT_RECORD_BYTES;
}

/** The current segment, and the writes that keep it stored. */
export class Journal {
  #written: Written;
  #unwritten: HashedRecord[] = [];
  #changes: Partial<Segment> = {};

  constructor(written: Written) {
    this.#written = written;
  }

  /** The size of the finished segments. */
  get replayBytes(): number {
    return this.#written.replayBytes;
  }

  /** The newest tick, written or not. */
  get tick(): number {
    return (this.#changes.state ?? this.#written.segment.state).tick;
  }

  /** Gives a new match's first segment the state that `setup` made. */
  begin(state: State): void {
    this.#written = { ...this.#written, segment: { ...this.#written.segment, state } };
  }

  /** `hash` is of the version `RECORDED_HASH`. */
  append(record: TickRecord, hash: number, state: State): void {
    this.#unwritten.push([record, shortHash(hash)]);
    this.#changes = { ...this.#changes, state };
  }

  conclude(result: Result, failure: Segment["failure"]): void {
    this.#changes = { ...this.#changes, result, failure };
  }

  /** Forgets what has not been written, and returns the state that was. */
  discardUnwritten(): State {
    this.#unwritten = [];
    this.#changes = {};
    return this.#written.segment.state;
  }

  /** The write that would store the ticks so far, with no room. Null if there are none. It changes nothing. */
  preview(): Write | null {
    return Object.keys(this.#changes).length > 0 ? this.#plan({} as StoredRoom).write : null;
  }

  /** Throws `"too_large"`, having changed nothing, if the match no longer fits. */
  write(room: StoredRoom): Write {
    const { write, written, stateBytes } = this.#plan(room);
    if (stateBytes > MAX_STORED_BYTES && !room.ended) {
      const { game } = written.segment.definition;
      fail("too_large", `${game}: the state takes ${stateBytes} bytes, over the limit of ${MAX_STORED_BYTES}.`);
    }
    this.#written = written;
    this.discardUnwritten();
    return write;
  }

  #plan(room: StoredRoom): { write: Write; written: Written; stateBytes: number } {
    const last = this.#written;
    const { segment, number, replayBytes } = this.#nextSegment();
    const { encoded, keyframe, newKeyframe, stateBytes } = planBulk(
      segment.state,
      last.segment.state,
      last.keyframe,
      number,
    );
    const bytes = encodeStored(segment, { ...room, replayBytes }, encoded, keyframe);
    const written = { segment, number, bytes: bytes.length, keyframe, replayBytes };
    const put = new Map([
      ...(newKeyframe ? splitIntoRows(KEYFRAME_PREFIX, number, newKeyframe) : []),
      ...splitIntoRows(SEGMENT_PREFIX, number, bytes),
    ]);
    const kept = keysOwnedBy(written);
    const stale = number === last.number ? keysOwnedBy(last).filter((key) => !kept.includes(key)) : [];
    return { write: { put, delete: stale }, written, stateBytes };
  }

  /** A full segment stays where it is, so that starting the next costs no extra write. */
  #nextSegment(): Pick<Written, "segment" | "number" | "replayBytes"> {
    const last = this.#written;
    const latest = { ...last.segment, ...this.#changes };
    if (this.#unwritten.length === 0) return { ...last, segment: latest };
    const moves = isFull(last);
    if (latest.start === "gap" || (moves && replayBytesWith(last) > MAX_REPLAY_BYTES))
      return { ...last, segment: { ...latest, start: "gap", startTick: latest.state.tick, chunks: [] } };
    const chunk = encodeChunk(this.#unwritten);
    if (!moves) return { ...last, segment: { ...latest, chunks: [...latest.chunks, chunk] } };
    const startTick = last.segment.state.tick;
    return {
      segment: { ...latest, hashVersion: RECORDED_HASH, start: "previous", startTick, chunks: [chunk] },
      number: last.number + 1,
      replayBytes: replayBytesWith(last),
    };
  }
}
