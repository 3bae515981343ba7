import type { Backlog } from "./backlog.ts";

/** One participant gets 1 MB of whole states a second, and at most 10 of them. A reload or two needs far less. */
const BYTES_A_MS = 1000;
const MIN_COST_MS = 100;
const BURST_MS = 2000;
/** The whole match gets 16 MB a second, so that a crowd which returns at once does not fill memory in one tick. */
const MATCH_BYTES_A_MS = 16_000;
const MATCH_BURST_MS = 500;

/**
 * Paces welcomes and lockstep checkpoints. Each costs as much as the world is large, and a client can ask for one with a
 * hello or a wrong hash. One that is over the budget waits, and nothing is refused.
 */
export class WholeStateBudget {
  readonly #spentUntilMs = new WeakMap<Backlog, number>();
  #matchSpentUntilMs = 0;

  /** When this participant may next be sent a whole state. */
  dueMs(backlog: Backlog): number {
    return Math.max((this.#spentUntilMs.get(backlog) ?? 0) - BURST_MS, this.#matchSpentUntilMs - MATCH_BURST_MS);
  }

  charge(backlog: Backlog, bytes: number, nowMs: number): void {
    const costMs = Math.max(MIN_COST_MS, bytes / BYTES_A_MS);
    this.#spentUntilMs.set(backlog, Math.ceil(Math.max(this.#spentUntilMs.get(backlog) ?? 0, nowMs) + costMs));
    this.#matchSpentUntilMs = Math.ceil(Math.max(this.#matchSpentUntilMs, nowMs) + bytes / MATCH_BYTES_A_MS);
  }
}
