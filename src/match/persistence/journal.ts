import { fail } from "../../core/errors.ts";
import { lengthOf } from "../../core/formats/envelope.ts";
import { SEGMENT_PREFIX, keysOf } from "../../core/formats/rows.ts";
import { type HashedRecord, RECORDED_HASH, type Segment, encodeChunk, shortHash } from "../../core/formats/segment.ts";
import type { StoredRoom, StoredStretch } from "../../core/formats/stored-room.ts";
import type { Result } from "../../core/game/context.ts";
import type { Simulation } from "../../core/simulation/simulation.ts";
import { type State, type TickRecord, clockRate } from "../../core/simulation/state.ts";
import { strategiesFor } from "../mode.ts";
import type { Write } from "../ports.ts";
import { MAX_STORED_BYTES, bulkAsStored, planBulk } from "./keyframes.ts";
import {
  NO_ROOM,
  type Placed,
  type Plan,
  type Written,
  encode,
  followedBy,
  keysOwnedBy,
  planCut,
  replayBytesWith,
} from "./segment-writes.ts";
import {
  FIRST_STRETCH,
  MAX_REPLAY_BYTES,
  SEGMENT_RECORD_BYTES,
  cutAt,
  isStretchOver,
  stretchesWith,
} from "./stretches.ts";

/** Every write repeats the segment's records, so it is kept short. A replay can seek to the end of any segment. */
const SEGMENT_SECONDS = 20;
/** Each segment of an endless match costs two more rows: one to take the room out of it, and one to delete it. */
const ENDLESS_SEGMENT_SECONDS = 60;

/** Whether new records must go in the next segment. */
function isFull({ segment, keyframe }: Written, seconds: number): boolean {
  const { state, start, startTick, chunks, definition, hashVersion, cut } = segment;
  if (start === "gap") return false;
  // A segment has one hash. And one that starts from a large state would have to repeat that in every write.
  if (cut || hashVersion !== RECORDED_HASH || (keyframe && typeof start !== "string")) return true;
  return state.tick - startTick >= seconds * definition.tickRate || lengthOf(chunks) >= SEGMENT_RECORD_BYTES;
}

/** Hears of what goes into a journal, and of the tick that it goes back to when writes are discarded. */
export interface JournalWatcher {
  appended(entry: HashedRecord): void;
  concluded(failure: Segment["failure"]): void;
  discarded(tick: number): void;
}

/** The current segment, and the writes that keep it stored. */
export class Journal {
  readonly #simulation: Simulation;
  /** Null unless the match is endless. */
  readonly #windowMs: number | null;
  #written: Written;
  #unwritten: HashedRecord[] = [];
  #changes: Partial<Segment> = {};
  #watcher: JournalWatcher | undefined;

  constructor(written: Written, simulation: Simulation) {
    this.#written = written;
    this.#simulation = simulation;
    this.#windowMs = strategiesFor(simulation.rules).replayWindowMs;
  }

  /** The replay has nothing from before this tick. */
  get firstTick(): number {
    return this.#written.stretches?.[0]!.startTick ?? 0;
  }

  /** Whether a player was forgotten, and no tick has run since. */
  get isErased(): boolean {
    return this.#written.stretches?.[0]!.forgotten === true && this.firstTick === this.tick;
  }

  /** The size of the finished segments. */
  get replayBytes(): number {
    return this.#written.replayBytes;
  }

  /** The newest tick, written or not. */
  get tick(): number {
    return (this.#changes.state ?? this.#written.segment.state).tick;
  }

  watch(watcher: JournalWatcher): void {
    this.#watcher = watcher;
  }

  /** Gives the segment a state that none of its records led to: the one that `setup` made, or on a standby another page's. */
  begin(state: State): void {
    this.#written = { ...this.#written, segment: { ...this.#written.segment, state } };
  }

  /** `hash` is of the version `RECORDED_HASH`. */
  append(record: TickRecord, hash: number, state: State): void {
    this.#unwritten.push([record, shortHash(hash)]);
    this.#changes = { ...this.#changes, state };
    this.#watcher?.appended(this.#unwritten.at(-1)!);
  }

  conclude(result: Result, failure: Segment["failure"]): void {
    this.#changes = { ...this.#changes, result, failure };
    this.#watcher?.concluded(failure);
  }

  /** Forgets what has not been written, and returns the state that was. */
  discardUnwritten(): State {
    const { state } = this.#written.segment;
    [this.#unwritten, this.#changes] = [[], {}];
    this.#watcher?.discarded(state.tick);
    return state;
  }

  /** The write that would store the ticks so far, with no room. Null if there are none. It changes nothing. */
  preview(): Write | null {
    return Object.keys(this.#changes).length > 0 ? this.#plan({} as StoredRoom, false).write : null;
  }

  /** Throws `"too_large"`, having changed nothing, if the match no longer fits. */
  write(room: StoredRoom): Write {
    const { write, written, stateBytes } = this.#plan(room, !room.ended);
    if (stateBytes > MAX_STORED_BYTES && !room.ended) {
      const { game } = written.segment.definition;
      fail("too_large", `${game}: the state takes ${stateBytes} bytes, over the limit of ${MAX_STORED_BYTES}.`);
    }
    [this.#written, this.#unwritten, this.#changes] = [written, [], {}];
    return write;
  }

  #plan(room: StoredRoom, mayCut: boolean): Plan {
    const last = this.#written;
    const finished = this.#planFinished();
    const placed = this.#nextSegment(finished?.written ?? last);
    const playMs = (1000 * placed.segment.state.clock) / clockRate(this.#simulation.rules);
    const cuts = mayCut && this.#isCutDue(placed, playMs);
    const bulk = planBulk(placed.segment.state, last.segment.state, last.keyframe, placed.number);
    let plan = encode(placed, bulk, cuts ? NO_ROOM : room);
    const kept = keysOwnedBy(plan.written);
    const stale = placed.number === last.number ? keysOwnedBy(last).filter((key) => !kept.includes(key)) : [];
    plan = { ...plan, write: { ...plan.write, delete: stale } };
    if (finished) plan = followedBy(finished, plan);
    if (!cuts) return plan;
    const { stretches = [FIRST_STRETCH] } = placed;
    const keep = (next: StoredStretch): StoredStretch[] => stretchesWith(stretches, next, this.#windowMs!);
    return followedBy(plan, planCut(plan.written, cutAt(this.#simulation.history), room, playMs, keep));
  }

  #isCutDue({ segment, number, replayBytes, stretches }: Placed, playMs: number): boolean {
    if (this.#windowMs === null || this.#unwritten.length === 0) return false;
    // A deploy has made the match endless after it outgrew its replay.
    if (segment.start === "gap") return true;
    return isStretchOver(stretches?.at(-1) ?? FIRST_STRETCH, { segment: number, playMs, replayBytes }, this.#windowMs);
  }

  /** Whether the next write begins a segment. A cut is left as it is even with no records, since a replay may skip it. */
  get #moves(): boolean {
    if (this.#unwritten.length === 0) return this.#written.segment.cut !== undefined;
    return isFull(this.#written, this.#windowMs === null ? SEGMENT_SECONDS : ENDLESS_SEGMENT_SECONDS);
  }

  /**
   * An endless match takes the room out of a segment that it leaves. Its lists of players are then stored once, and not
   * in every segment. Beside a state of several rows they do not matter.
   */
  #planFinished(): Plan | null {
    const last = this.#written;
    const { segment, keyframe, number, bytes } = last;
    if (this.#windowMs === null || !this.#moves || keysOf(SEGMENT_PREFIX, number, bytes).length !== 1) return null;
    return encode(
      last,
      { encoded: bulkAsStored(segment.state, keyframe), keyframe, newKeyframe: null, stateBytes: 0 },
      NO_ROOM,
    );
  }

  /** A full segment stays where it is, so that starting the next costs no extra write. */
  #nextSegment(last: Written): Placed {
    const latest = { ...last.segment, ...this.#changes };
    const moves = this.#moves;
    if (this.#unwritten.length === 0 && !moves) return { ...last, segment: latest };
    if (
      latest.start === "gap" ||
      (moves && this.#windowMs === null && !latest.cut && replayBytesWith(last) > MAX_REPLAY_BYTES)
    )
      return { ...last, segment: { ...latest, start: "gap", startTick: latest.state.tick, chunks: [] } };
    const chunks = this.#unwritten.length > 0 ? [encodeChunk(this.#unwritten)] : [];
    if (!moves) return { ...last, segment: { ...latest, chunks: [...latest.chunks, ...chunks] } };
    const startTick = last.segment.state.tick;
    return {
      segment: { ...latest, hashVersion: RECORDED_HASH, start: "previous", startTick, chunks, cut: undefined },
      number: last.number + 1,
      replayBytes: replayBytesWith(last),
      stretches: last.stretches,
    };
  }
}
