/** Further behind than this, the lost time is skipped: a burst of ticks would be worse than a pause. */
const MAX_CATCH_UP_TICKS = 5;

/** What a clock tells those who do not drive it. */
export type TickTiming = Pick<TickClock, "tickMs" | "shifts" | "nextTickMs" | "lastTickMs">;

/** When each tick is due. Times are counted from an anchor, so that rounding never adds up to drift. */
export class TickClock {
  readonly tickMs: number;
  #shifts = 0;
  #anchorMs = 0;
  #ticksSinceAnchor = 0;

  constructor(tickRate: number) {
    this.tickMs = 1000 / tickRate;
  }

  /** How often the ticks have moved against real time. Clients must then measure their timing again. */
  get shifts(): number {
    return this.#shifts;
  }

  get nextTickMs(): number {
    return this.#anchorMs + this.#ticksSinceAnchor * this.tickMs;
  }

  /** When the newest tick was due. */
  get lastTickMs(): number {
    return this.nextTickMs - this.tickMs;
  }

  /** Makes the next tick due now. */
  restart(nowMs: number): void {
    this.#anchorMs = nowMs;
    this.#ticksSinceAnchor = 0;
    this.#shifts++;
  }

  ticked(nowMs: number): void {
    if (nowMs - this.nextTickMs > MAX_CATCH_UP_TICKS * this.tickMs) this.restart(nowMs);
    this.#ticksSinceAnchor++;
  }
}
