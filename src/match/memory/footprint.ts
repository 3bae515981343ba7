import { fail } from "../../core/errors.ts";
import type { Simulation } from "../../core/simulation/simulation.ts";
import type { State } from "../../core/simulation/state.ts";
import { type MemoryPool, POOL_BYTES } from "./memory-pool.ts";
import { type Phase, churnBytes, stateBytes } from "./state-size.ts";

const MB = 1024 * 1024;
/** The estimates are for 8-byte pointers, and workerd's take 4. */
const COMPRESSION = 0.5;
/** A state is held as rows, as the rules' objects, and in pieces while it is written or sent. */
const COPIES_OF_STATE = 3;
/** An engine is held live, as its last two saves, and in a write. */
const COPIES_OF_ENGINE = 4;
/** The frames of the last write and of the keyframe, which the history may no longer hold. */
const OTHER_FRAMES = 2;
/** Past this, `ctx.rewind` looks back less far. */
const MAX_HISTORY_BYTES = 8 * MB;
/** Two to blend between, and the present. */
const MIN_HISTORY_FRAMES = 3;
/** A match below this is never the one to end: it is not what filled the memory. */
const SMALL_BYTES = 4 * MB;
/** A match has grown when it takes this much more than it ever did, which is more than sampling errs by. */
const GROWTH = 1.1;
/** A small match is measured this often, or at once if it spawns this many. */
const MEASURE_EVERY_MS = 500;
const MEASURE_AFTER_IDS = 1000;

/** Keeps a match within the memory that it shares with others. */
export class Footprint {
  readonly #simulation: Simulation;
  readonly #pool: MemoryPool;
  readonly #log: (line: string) => void;
  #measured = { atMs: -Infinity, nextId: 0 };
  #bytes = 0;
  #acceptedBytes = 0;
  /** Whether frames were dropped that `ctx.rewind` could have reached, and whether the author has been told. */
  #rewind: "whole" | "shortened" | "logged" = "whole";

  constructor(simulation: Simulation, pool: MemoryPool, log: (line: string) => void) {
    this.#simulation = simulation;
    this.#pool = pool;
    this.#log = log;
  }

  /** Call it after each tick. If that tick outgrew the memory, it is taken back and this throws `"too_large"`. */
  check(before: State, nowMs: number): void {
    const { state, history, constants, rules } = this.#simulation;
    const { atMs, nextId } = this.#measured;
    const isDue = nowMs - atMs >= MEASURE_EVERY_MS || state.nextId - nextId >= MEASURE_AFTER_IDS;
    if (!isDue && this.#bytes < SMALL_BYTES) return;
    this.#measured = { atMs: nowMs, nextId: state.nextId };
    const grownBytes = Math.max(SMALL_BYTES, GROWTH * this.#acceptedBytes);
    let size = this.#measure(before, state.tick);
    // One large row in a sample stands for hundreds, so growth is confirmed by counting everything.
    if (size.bytes > grownBytes) size = this.#measure(before, null);
    const { reachTicks } = history;
    history.keepNewest(size.affordableFrames);
    if (this.#rewind !== "logged" && history.reachTicks < reachTicks) this.#rewind = "shortened";
    else if (this.#rewind === "shortened" && history.reachTicks === history.windowTicks) this.#rewind = "whole";
    this.#bytes = size.bytes;
    const total = this.#pool.claim(constants.id, this.#bytes, nowMs);
    if (total <= POOL_BYTES) this.#acceptedBytes = Math.max(this.#acceptedBytes, this.#bytes);
    else if (this.#bytes > grownBytes) {
      this.#simulation.load(before);
      this.#pool.claim(constants.id, COMPRESSION * stateBytes(before, null), nowMs);
      const [own, others] = [this.#bytes, total - this.#bytes].map((bytes) => Math.round(bytes / MB));
      fail(
        "too_large",
        `${rules.game.name}: too_large: at tick ${state.tick} the match needs about ${own} MB of memory, and others ` +
          `beside it have ${others} MB of the ${POOL_BYTES / MB} MB that they share. Keep less state, or change less of it.`,
      );
    }
  }

  /** Call it when a rule has used `ctx.rewind`. It logs, once, that this looks back less far than the rules ask. */
  noteRewind(): void {
    const { state, history, rules } = this.#simulation;
    if (this.#rewind !== "shortened" || history.reachTicks === history.windowTicks) return;
    this.#rewind = "logged";
    const [reachMs, wantedMs] = [history.reachTicks, history.windowTicks].map((ticks) =>
      Math.round((1000 * ticks) / rules.game.tickRate),
    );
    this.#log(
      `${rules.game.name}: at tick ${state.tick}, ctx.rewind looks back only ${reachMs} ms of ${wantedMs}, because its frames ` +
        `would take over ${MAX_HISTORY_BYTES / MB} MB. Change fewer entities on each tick, or split a very large list into a table.`,
    );
  }

  #measure(before: State, phase: Phase): { bytes: number; affordableFrames: number } {
    const { state, history } = this.#simulation;
    const churn = COMPRESSION * churnBytes(before, state, phase);
    const affordableFrames = Math.max(MIN_HISTORY_FRAMES, Math.ceil(MAX_HISTORY_BYTES / churn));
    const frameCount = Math.min(affordableFrames, history.windowTicks + MIN_HISTORY_FRAMES);
    const bytes = COMPRESSION * COPIES_OF_STATE * stateBytes(state, phase) + churn * (frameCount - 1 + OTHER_FRAMES);
    return { bytes: bytes + COPIES_OF_ENGINE * (this.#simulation.engine?.savedBytes ?? 0), affordableFrames };
  }
}
