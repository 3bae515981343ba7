import type { Frame } from "../../src/core/world/frame.ts";
import type { Timeline } from "../../src/core/world/timeline.ts";

/** A press is aimed at the tick that was last drawn, unless the drawing is older than this. */
const ON_SCREEN_MS = 100;

interface Clock {
  /** A fractional tick, or NaN while the match is not ticking. */
  readonly position: number;
  /** How far behind the usual arrival of the newest snapshot it runs. */
  readonly delayMs: number;
}

/** Draws the entities that this client does not predict, between two confirmed frames and a little in the past. */
export class Interpolator {
  readonly clock: Clock;
  /** Set only by the dev tools. When false, the newest confirmed frame is drawn as it is. */
  enabled = true;
  /** Whether the last drawing had run out of confirmed frames. */
  starved = false;
  readonly #timeline: Timeline;
  readonly #extrapolationTicks: number;
  #drawnTick = 0;
  #drawnAtMs = -Infinity;

  constructor(clock: Clock, timeline: Timeline, extrapolationTicks: number) {
    this.clock = clock;
    this.#timeline = timeline;
    this.#extrapolationTicks = extrapolationTicks;
  }

  /** The fractional tick to draw now. While the match is not ticking, it is the newest. */
  get viewTick(): number {
    const { tick } = this.#timeline.newest;
    const { position } = this.clock;
    return !this.enabled || Number.isNaN(position) ? tick : Math.min(tick + this.#extrapolationTicks, position);
  }

  tickOnScreen(nowMs: number): number {
    return nowMs - this.#drawnAtMs <= ON_SCREEN_MS ? this.#drawnTick : this.viewTick;
  }

  draw(nowMs: number): Frame {
    this.#drawnTick = this.viewTick;
    this.#drawnAtMs = nowMs;
    this.starved = this.enabled && this.clock.position > this.#drawnTick;
    return this.#timeline.at(this.#drawnTick);
  }
}
