import type { TickTiming } from "../../../src/match/pacing/tick-clock.ts";

/** The clock runs at most this much fast or slow. A Session's clocks follow that with ease, and nobody sees it. */
const MAX_SLEW = 0.02;
/** Smaller differences are noise in the measurement. */
const TOLERANCE_MS = 2;
/** How long before its tick the page's own Session is asked to give its input: one frame, for a busy page. */
const INPUT_LEAD_MS = 16;

/**
 * When this member contributes its part of each tick. It never stops within a term, so a stall is followed by a burst,
 * as on the edge. It drifts towards the median of the players' clocks, so that no one player sets the pace.
 */
export class MeshClock implements TickTiming {
  readonly tickMs: number;
  readonly shifts = 0;
  readonly #startTick: number;
  readonly #confirmedTick: () => number;
  #originMs: number | null = null;
  #tick: number;

  constructor(tickRate: number, confirmedTick: () => number) {
    this.tickMs = 1000 / tickRate;
    this.#confirmedTick = confirmedTick;
    this.#startTick = this.#tick = confirmedTick();
  }

  /** When the term's first tick was due. Null until the clock has started. */
  get originMs(): number | null {
    return this.#originMs;
  }

  /** The last tick that this member has contributed to. */
  get tick(): number {
    return this.#tick;
  }

  get nextTickMs(): number {
    return this.dueMs(this.#tick + 1);
  }

  /**
   * What a Session's timing reports are measured from. A Session aims its inputs a whole tick early, to allow for a
   * network. This one is in the same page, so it is told that ticks are later than they are, which saves that wait.
   */
  get lastTickMs(): number {
    return this.dueMs(this.#confirmedTick()) + Math.max(0, this.tickMs - INPUT_LEAD_MS);
  }

  dueMs(tick: number): number {
    return (this.#originMs ?? Infinity) + (tick - this.#startTick - 1) * this.tickMs;
  }

  start(nowMs: number): void {
    this.#originMs ??= nowMs;
  }

  /** `others` are the other players' origins, on this page's clock. */
  ticked(others: readonly number[]): void {
    this.#tick++;
    const origins = [this.#originMs!, ...others].sort((a, b) => a - b);
    const errorMs = (origins[(origins.length - 1) >> 1]! + origins[origins.length >> 1]!) / 2 - this.#originMs!;
    if (Math.abs(errorMs) > TOLERANCE_MS)
      this.#originMs! += Math.sign(errorMs) * Math.min(Math.abs(errorMs), MAX_SLEW * this.tickMs);
  }
}
