import { encodeTree } from "../../core/codec/tree.ts";
import { fail } from "../../core/errors.ts";
import { storeDefinition } from "../../core/formats/definition.ts";
import { rowKey, splitIntoRows } from "../../core/formats/rows.ts";
import { type HashedRecord, type Segment, encodeChunk, encodeStored, shortHash } from "../../core/formats/segment.ts";
import type { StoredRoom } from "../../core/formats/stored-room.ts";
import type { Result } from "../../core/game/context.ts";
import type { Simulation } from "../../core/simulation/simulation.ts";
import type { State, TickRecord } from "../../core/simulation/state.ts";
import type { Write } from "../ports.ts";

/** A segment is written whole every time, so it is kept short. A replay can seek to the end of any segment. */
const SEGMENT_SECONDS = 20;
const SEGMENT_RECORD_BYTES = 256 * 1024;
/** Matches share 128 MB, and a state is in memory several times over. */
export const MAX_STORED_BYTES = 16_000_000;
/** A replay is put together in memory. Past this, the match goes on and its replay skips to the last frame. */
export const MAX_REPLAY_BYTES = 24_000_000;

export function segmentStarting({ rules, constants, state }: Simulation, start: Segment["start"]): Segment {
  return {
    definition: storeDefinition(rules),
    constants,
    startTick: state.tick,
    start,
    chunks: [],
    state,
    failure: null,
    result: null,
  };
}

function withoutRecords(segment: Segment): Segment {
  return { ...segment, start: "gap", startTick: segment.state.tick, chunks: [] };
}

/** The current segment, and the writes that keep it stored. */
export class Journal {
  /** As of the last write. */
  #segment: Segment;
  #number: number;
  #rowCount: number;
  #replayBytes: number;
  #writtenBytes = 0;
  #unwritten: HashedRecord[] = [];
  #changes: Partial<Segment> = {};

  constructor(segment: Segment, number: number, rowCount: number, replayBytes = 0) {
    this.#segment = segment;
    this.#number = number;
    this.#rowCount = rowCount;
    this.#replayBytes = replayBytes;
  }

  /** The size of the finished segments. */
  get replayBytes(): number {
    return this.#replayBytes;
  }

  get number(): number {
    return this.#number;
  }

  /** The newest tick, written or not. */
  get tick(): number {
    return (this.#changes.state ?? this.#segment.state).tick;
  }

  get hasUnwritten(): boolean {
    return this.#unwritten.length > 0;
  }

  /** The current segment with everything so far, written or not. */
  get latest(): Segment {
    const segment = { ...this.#segment, ...this.#changes };
    if (segment.start === "gap") return withoutRecords(segment);
    return this.hasUnwritten ? { ...segment, chunks: [...segment.chunks, encodeChunk(this.#unwritten)] } : segment;
  }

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
    return this.#segment.state;
  }

  /** Throws `"too_large"`, having changed nothing, if the match no longer fits. */
  write(room: StoredRoom): Write {
    const { segment, number, replayBytes } = this.#nextSegment();
    const bytes = encodeStored(segment, { ...room, replayBytes });
    // A segment that a deploy began also holds the state that it started from, which must not halve the limit.
    const counted = bytes.length - (bytes.length > MAX_STORED_BYTES ? encodeTree(segment.start).length : 0);
    if (counted > MAX_STORED_BYTES && !room.ended) {
      fail(
        "too_large",
        `${segment.definition.game}: the state takes ${counted} bytes, over the limit of ${MAX_STORED_BYTES}.`,
      );
    }
    const put = splitIntoRows(number, bytes);
    const stale: string[] = [];
    if (number === this.#number)
      for (let part = put.size; part < this.#rowCount; part++) stale.push(rowKey(number, part));
    this.#replayBytes = replayBytes;
    [this.#segment, this.#number, this.#rowCount, this.#writtenBytes] = [segment, number, put.size, bytes.length];
    this.discardUnwritten();
    return { put, delete: stale };
  }

  /** A full segment stays where it is, so that starting the next costs no extra write. */
  #nextSegment(): { segment: Segment; number: number; replayBytes: number } {
    const replayBytes = this.#replayBytes;
    const { state, startTick, chunks, definition } = this.#segment;
    const recordBytes = chunks.reduce((total, chunk) => total + chunk.length, 0);
    const full = state.tick - startTick >= SEGMENT_SECONDS * definition.tickRate || recordBytes >= SEGMENT_RECORD_BYTES;
    const { latest } = this;
    if (!full || !this.hasUnwritten) return { segment: latest, number: this.#number, replayBytes };
    if (replayBytes + this.#writtenBytes > MAX_REPLAY_BYTES)
      return { segment: withoutRecords(latest), number: this.#number, replayBytes };
    return {
      segment: { ...latest, start: "previous", startTick: state.tick, chunks: latest.chunks.slice(-1) },
      number: this.#number + 1,
      replayBytes: replayBytes + this.#writtenBytes,
    };
  }
}
