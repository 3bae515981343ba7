import type { Deadlines } from "../deadlines.ts";

/** An attempt with no outcome after this long is taken as lost. A match that hibernates or crashes wakes for it. */
const LOST_AFTER_MS = 60_000;
const MIN_BACK_OFF_MS = 2000;
const MAX_BACK_OFF_MS = 600_000;

/**
 * Times the attempts to tell an index something, one at a time. After a failure it waits as long again as the index has
 * been behind. That doubles the wait, and needs only `behindSinceMs` to be stored.
 */
export class RetryClock {
  #behindSinceMs: number | null;
  #dueMs = -Infinity;
  #attempt: object | null = null;

  /**
   * An answer causes no write, so a match often wakes to a debt that it has paid. Its first attempt is then watched by
   * a timer, since setting the alarm and setting it back would cost two rows.
   */
  #isOnTimer: boolean;

  constructor(behindSinceMs: number | null) {
    this.#behindSinceMs = behindSinceMs;
    this.#isOnTimer = behindSinceMs !== null;
  }

  /** Null while the index is known to be up to date. */
  get behindSinceMs(): number | null {
    return this.#behindSinceMs;
  }

  get isInFlight(): boolean {
    return this.#attempt !== null;
  }

  /** When the runner's timer must fire. `Infinity` if the alarm is enough. */
  get timerMs(): number {
    return this.#isOnTimer && this.#attempt ? this.#dueMs : Infinity;
  }

  fellBehind(nowMs: number): void {
    this.#isOnTimer = false;
    this.#behindSinceMs ??= nowMs;
  }

  caughtUp(): void {
    this.#behindSinceMs = null;
  }

  /** Whether an attempt may begin now. Otherwise the match wakes when one may. */
  isDue(deadlines: Deadlines): boolean {
    return this.#isOnTimer ? this.#dueMs <= deadlines.nowMs : deadlines.reachedOrWake(this.#dueMs);
  }

  /** Has the match wake even if it crashes before the attempt can begin. */
  expect(deadlines: Deadlines): void {
    deadlines.wakeAt(deadlines.nowMs + LOST_AFTER_MS);
  }

  begin(attempt: object, deadlines: Deadlines): void {
    if (this.#attempt) this.#isOnTimer = false;
    this.#attempt = attempt;
    this.#dueMs = deadlines.nowMs + LOST_AFTER_MS;
    if (!this.#isOnTimer) deadlines.wakeAt(this.#dueMs);
  }

  /** Returns false for an attempt that was taken as lost, whose outcome says nothing of what the index has now. */
  settle(attempt: object, hasArrived: boolean, nowMs: number): boolean {
    if (attempt !== this.#attempt) return false;
    const behindMs = nowMs - (this.#behindSinceMs ?? nowMs);
    [this.#attempt, this.#isOnTimer] = [null, false];
    this.#dueMs = hasArrived ? -Infinity : nowMs + Math.min(MAX_BACK_OFF_MS, Math.max(MIN_BACK_OFF_MS, behindMs));
    return true;
  }
}
