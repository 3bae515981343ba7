// The two clocks of a client, both in fractional ticks: where it gives input, and where it draws the others.

/** A clock that chases a target by running a little fast or slow, and jumps when it is far off. */
class SteeredClock {
  /** NaN until it has a target. */
  position = Number.NaN;
  protected readonly tickMs: number;
  #atMs = 0;

  constructor(tickRate: number) {
    this.tickMs = 1000 / tickRate;
  }

  /** Returns whether it jumped. `slowest` and `fastest` are shares of normal speed. */
  protected chase(target: number, nowMs: number, slowest: number, fastest: number, jumpMs: number): boolean {
    const elapsedMs = nowMs - this.#atMs;
    const coasted = this.position + elapsedMs / this.tickMs;
    const error = target - coasted;
    this.#atMs = nowMs;
    const jumps = !(Math.abs(error) <= Math.max(2, jumpMs / this.tickMs));
    const pull = error * Math.min(1, elapsedMs / SETTLING_MS);
    const reach = elapsedMs / this.tickMs;
    this.position = jumps ? target : coasted + Math.min((fastest - 1) * reach, Math.max((slowest - 1) * reach, pull));
    return jumps;
  }
}

/** An error fades over about this long, so that noise in the target barely changes the speed. */
const SETTLING_MS = 400;
/** A stall spoils one sample, and the median of this many ignores two. */
const MEDIAN_SAMPLES = 5;
/** The spread of this many, about six seconds' worth, widens the slack on a link that is often late. */
const SPREAD_SAMPLES = 24;
const MAX_EXTRA_SLACK_MS = 80;

/** Keeps inputs arriving about one tick before the server needs them. */
export class InputClock extends SteeredClock {
  /** For each report: the server's tick when a packet arrived, less the local time in ticks when it was sent. */
  #offsets: number[] = [];
  #lead = Number.NaN;

  /** The sample does not depend on how this clock was steered, so the loop cannot oscillate. */
  report(arrivalTick: number, sentAtMs: number): void {
    this.#offsets = [...this.#offsets, arrivalTick - sentAtMs / this.tickMs].slice(-SPREAD_SAMPLES);
    const sorted = (count: number): number[] => this.#offsets.slice(-count).sort((a, b) => a - b);
    const [recent, all] = [sorted(MEDIAN_SAMPLES), sorted(SPREAD_SAMPLES)];
    const spread = all.length < 8 ? 0 : all.at(-3)! - all[all.length >> 1]!;
    const extra = Math.min(MAX_EXTRA_SLACK_MS / this.tickMs, Math.max(0, spread - 0.5));
    this.#lead = recent[(recent.length - 1) >> 1]! + 1 + extra;
  }

  reset(): void {
    this.#offsets = [];
    this.#lead = this.position = Number.NaN;
  }

  /** `extraTicks` covers inputs that wait to be sent together. */
  advance(nowMs: number, extraTicks: number): boolean {
    return this.chase(nowMs / this.tickMs + this.#lead + extraTicks, nowMs, 0.95, 1.05, 120);
  }
}

/** The earliest recent arrival stands for the link without queueing. */
const FLOOR_WINDOW_MS = 2000;
/** Beyond this, a late snapshot is a stall, which no buffer should be sized for. */
const MAX_LATENESS_MS = 250;
/** The delay rises by at most this in each stretch of time, so that one stall is one step. */
const RISE_MS = 40;
const RISE_EVERY_MS = 100;
const FALL_MS_PER_SECOND = 5;
const FALL_SHARE_PER_SECOND = 0.25;
const MARGIN_MS = 8;

/** Draws the others just late enough that the next snapshot has nearly always come. */
export class InterpolationClock extends SteeredClock {
  #arrivals: [atMs: number, offsetMs: number][] = [];
  #floorMs = Number.NaN;
  #ceilingMs = Number.NaN;
  #risenAtMs = -Infinity;
  readonly #intervalMs: number;

  constructor(tickRate: number, sendRate: number) {
    super(tickRate);
    this.#intervalMs = Math.ceil(tickRate / sendRate) * this.tickMs;
  }

  get delayMs(): number {
    return this.#ceilingMs - this.#floorMs + this.#intervalMs + MARGIN_MS || 0;
  }

  arrived(tick: number, nowMs: number): void {
    const offsetMs = nowMs - tick * this.tickMs;
    const seconds = (nowMs - (this.#arrivals.at(-1)?.[0] ?? nowMs)) / 1000;
    this.#arrivals.push([nowMs, offsetMs]);
    while (this.#arrivals[0]![0] < nowMs - FLOOR_WINDOW_MS) this.#arrivals.shift();
    const floorMs = this.#arrivals.reduce((least, [, offset]) => Math.min(least, offset), Infinity);
    let ceilingMs = Number.isNaN(this.#ceilingMs) ? offsetMs : this.#ceilingMs;
    ceilingMs -= seconds * (FALL_MS_PER_SECOND + FALL_SHARE_PER_SECOND * Math.max(0, ceilingMs - floorMs));
    if (offsetMs > ceilingMs && nowMs - this.#risenAtMs >= RISE_EVERY_MS) {
      ceilingMs = Math.min(offsetMs, ceilingMs + RISE_MS);
      this.#risenAtMs = nowMs;
    }
    this.#floorMs = floorMs;
    this.#ceilingMs = Math.min(floorMs + MAX_LATENESS_MS, Math.max(floorMs, ceilingMs));
  }

  reset(): void {
    this.#arrivals = [];
    this.#floorMs = this.#ceilingMs = this.position = Number.NaN;
  }

  advance(nowMs: number): void {
    this.chase((nowMs - this.#ceilingMs - this.#intervalMs - MARGIN_MS) / this.tickMs, nowMs, 0.8, 1.1, 400);
  }
}
