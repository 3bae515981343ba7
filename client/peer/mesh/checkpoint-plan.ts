import { treeBytes } from "../../../src/core/formats/tree-size.ts";
import type { TickRecord } from "../../../src/core/simulation/state.ts";
import { CHECKPOINT_EVERY_MS } from "../roles/safekeeping.ts";

/** Records of this size are sent early, but no more often than the anchor's rate limit allows the largest to come. */
const EARLY_BYTES = 128 * 1024;
const MIN_APART_MS = 3000;
/** Leaves room in the last checkpoint for one more tick, however large, and for parting commands. */
const MAX_UNSTORED_BYTES = 400 * 1024;
/** A record's hash, flags and rewinds. */
const RECORD_BYTES = 8;

/** Chooses the ticks that checkpoints end at. It goes by the records alone, so that every member chooses the same. */
export class CheckpointPlan {
  readonly #tickMs: number;
  /** The checkpoints that the anchor has yet to store. */
  #unstored: { readonly tick: number; readonly bytes: number }[] = [];
  #lastTick: number;
  #bytes = 0;

  constructor(tickRate: number, startTick: number) {
    this.#tickMs = 1000 / tickRate;
    this.#lastTick = startTick;
  }

  /** Whether the anchor lacks as much as a checkpoint can hold, so that no more ticks may run. */
  get isFull(): boolean {
    return this.#unstored.reduce((total, { bytes }) => total + bytes, this.#bytes) > MAX_UNSTORED_BYTES;
  }

  /** Takes each record as it runs. Returns whether a checkpoint ends with it. */
  add(tick: number, { inputs = [], commands = [] }: TickRecord): boolean {
    const sinceMs = (tick - this.#lastTick) * this.#tickMs;
    this.#bytes += RECORD_BYTES + treeBytes(inputs) + treeBytes(commands);
    if (sinceMs < (this.#bytes >= EARLY_BYTES ? MIN_APART_MS : CHECKPOINT_EVERY_MS)) return false;
    this.#unstored.push({ tick, bytes: this.#bytes });
    [this.#lastTick, this.#bytes] = [tick, 0];
    return true;
  }

  anchorHas(tick: number): void {
    this.#unstored = this.#unstored.filter((one) => one.tick > tick);
  }
}
