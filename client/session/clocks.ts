// The two clocks of a client, both in fractional ticks: one for giving input, and one for drawing the others.
// Every `nowMs` here has been scaled to the server's speed by `ClockRate`.
import type { ClockRate } from "./clock-rate.ts";

/** An error fades over about this long, so that noise in the target barely changes the speed. */
const SETTLING_MS = 400;

// The input clock.
/** A stall spoils one sample, and the median of this many ignores two. */
const MEDIAN_SAMPLES = 5;
/** Jitter is measured over this many samples, about six seconds. A link with more jitter gets a longer lead. */
const SPREAD_SAMPLES = 24;
/** Bounds that extra lead, since all of it is input delay. */
const MAX_EXTRA_SLACK_MS = 80;

// The interpolation clock.
/** The quickest arrival within this window is taken as the link's delay without jitter: the floor. */
const FLOOR_WINDOW_MS = 2000;
/** Beyond this, a late snapshot is a stall, which no buffer should be sized for. */
const MAX_LATENESS_MS = 250;
/**
 * The delay rises by at most `RISE_MS` in each `RISE_EVERY_MS`, so that the burst after a stall
 * raises it only once.
 */
const RISE_MS = 40;
const RISE_EVERY_MS = 100;
/** While snapshots are on time, the delay falls by a fixed amount and by a share of its excess over the floor. */
const FALL_MS_PER_SECOND = 5;
const FALL_SHARE_PER_SECOND = 0.25;
/** Added to the delay, for jitter that has not been measured yet. */
const MARGIN_MS = 8;

/** A clock in fractional ticks. It follows a target by running a little fast or slow, and jumps when it is far off. */
class SteeredClock {
  /** NaN until it has a target. */
  position = NaN;
  protected readonly tickMs: number;
  #atMs = 0;

  constructor(tickRate: number) {
    this.tickMs = 1000 / tickRate;
  }

  /** Advances to `nowMs`, and returns whether it jumped. `slowest` and `fastest` are shares of normal speed. */
  protected steer(target: number, nowMs: number, slowest: number, fastest: number, jumpMs: number): boolean {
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

/**
 * The tick that input is given for.
 * It runs ahead, so that inputs arrive about one tick before the server needs them.
 */
export class InputClock extends SteeredClock {
  /** For each report: the server's tick when a packet arrived, and the unscaled local time when it was sent. */
  #reports: [arrivalTick: number, sentAtMs: number][] = [];
  #lead = NaN;

  /**
   * Takes the server's report of when a packet arrived.
   * That does not depend on steering, so the clock cannot oscillate.
   */
  report(arrivalTick: number, sentAtMs: number, rate: ClockRate): void {
    if (this.#reports.push([arrivalTick, sentAtMs]) > SPREAD_SAMPLES) this.#reports.shift();
    // Old reports are scaled by the newest estimate, or their drift would be taken for jitter.
    const offsets = this.#reports.map(([tick, atMs]) => tick - rate.scale(atMs) / this.tickMs);
    const sorted = (count: number): number[] => offsets.slice(-count).sort((a, b) => a - b);
    const recent = sorted(MEDIAN_SAMPLES);
    const all = sorted(SPREAD_SAMPLES);
    const spread = all.length < 8 ? 0 : all.at(-3)! - all[all.length >> 1]!;
    const extra = Math.min(MAX_EXTRA_SLACK_MS / this.tickMs, Math.max(0, spread - 0.5));
    this.#lead = recent[(recent.length - 1) >> 1]! + 1 + extra;
  }

  reset(): void {
    this.#reports = [];
    this.#lead = this.position = NaN;
  }

  /** Returns whether the clock jumped. `extraTicks` is more lead, for inputs that wait to be sent together. */
  advance(nowMs: number, extraTicks: number): boolean {
    return this.steer(nowMs / this.tickMs + this.#lead + extraTicks, nowMs, 0.95, 1.05, 120);
  }
}

/**
 * The tick at which the others are drawn: an adaptive jitter buffer, just late enough that the next
 * snapshot has come.
 */
export class InterpolationClock extends SteeredClock {
  #arrivals: [atMs: number, offsetMs: number][] = [];
  /** The least and the most that a snapshot is expected to arrive after its tick, on the local clock. */
  #floorMs = NaN;
  #ceilingMs = NaN;
  #risenAtMs = -Infinity;
  readonly #intervalMs: number;

  constructor(tickRate: number, sendRate: number) {
    super(tickRate);
    this.#intervalMs = Math.ceil(tickRate / sendRate) * this.tickMs;
  }

  get delayMs(): number {
    return this.#ceilingMs - this.#floorMs + this.#intervalMs + MARGIN_MS || 0;
  }

  /** Takes the time at which a snapshot arrived. */
  noteSnapshot(tick: number, nowMs: number): void {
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
    this.#floorMs = this.#ceilingMs = this.position = NaN;
  }

  advance(nowMs: number): void {
    this.steer((nowMs - this.#ceilingMs - this.#intervalMs - MARGIN_MS) / this.tickMs, nowMs, 0.8, 1.1, 400);
  }
}
