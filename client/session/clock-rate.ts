/** The rate is measured over this many timing reports, about twelve seconds, and first after about two. */
const MAX_SAMPLES = 48;
const MIN_SAMPLES = 8;
/** A rate this near to 1 counts as 1. Steering makes up so small a difference, and jitter can imitate it. */
const TOLERANCE = 0.02;
/** Bounds the estimate, and its inverse, so that a wrong one can neither stop the clocks nor flood the server. */
const MAX_RATE = 2;

type Sample = readonly [localMs: number, serverMs: number];

/** Estimates how fast the server's clock runs against the local one, and converts local times to that speed. */
export class ClockRate {
  /** The server's milliseconds in each local one. */
  rate = 1;
  #offsetMs = 0;
  /** The time that has passed on each clock, leaving out the intervals in which the server's was shifted. */
  #samples: Sample[] = [[0, 0]];
  #last: Sample | undefined;

  /** A local time on a clock that runs at the server's speed. It does not jump when the estimate changes. */
  scale(localMs: number): number {
    return this.#offsetMs + localMs * this.rate;
  }

  /** The server's clock has shifted, so the next report cannot be compared with the last. The estimate is kept. */
  interrupt(): void {
    this.#last = undefined;
  }

  /** Takes the local time at which a packet was sent, and the server's time when it arrived. */
  report(sentAtMs: number, arrivedAtMs: number, nowMs: number): void {
    const last = this.#last;
    this.#last = [sentAtMs, arrivedAtMs];
    if (!last || sentAtMs <= last[0]) return;
    const [localMs, serverMs] = this.#samples.at(-1)!;
    this.#samples.push([localMs + sentAtMs - last[0], serverMs + arrivedAtMs - last[1]]);
    const samples = (this.#samples = this.#samples.slice(-MAX_SAMPLES));
    if (samples.length < MIN_SAMPLES) return;

    // Each slope spans a quarter of the samples, so a stall or a new route spoils too few to move the median.
    const slopes = samples
      .slice(samples.length >> 2)
      .map(([local, server], index) => (server - samples[index]![1]) / (local - samples[index]![0]))
      .sort((a, b) => a - b);
    const quartile = (which: number): number => slopes[(slopes.length * which) >> 2]!;
    const median = quartile(2);
    // A clock is taken to be true until its difference stands out from the noise.
    if (this.rate === 1 && Math.abs(median - 1) <= quartile(3) - quartile(1)) return;
    const rate = Math.abs(median - 1) < TOLERANCE ? 1 : Math.min(MAX_RATE, Math.max(1 / MAX_RATE, median));
    this.#offsetMs += nowMs * (this.rate - rate);
    this.rate = rate;
  }
}
