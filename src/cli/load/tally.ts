// What a run has measured so far. Histograms keep its memory flat however long it lasts.
import { type Histogram, createHistogram } from "node:perf_hooks";

export interface Spread {
  readonly p50: number;
  readonly p99: number;
  readonly max: number;
}

/** Milliseconds from a histogram of nanoseconds, or null if it is empty. */
export function spreadOf(histogram: Histogram): Spread | null {
  if (histogram.count === 0) return null;
  const ms = (nanoseconds: number): number => Math.round(nanoseconds / 1e5) / 10;
  return { p50: ms(histogram.percentile(50)), p99: ms(histogram.percentile(99)), max: ms(histogram.max) };
}

class Durations {
  readonly histogram = createHistogram();

  add(ms: number): void {
    this.histogram.record(Math.max(1, Math.round(ms * 1e6)));
  }
}

/** Failures by error code, each with its first message. */
class Failures {
  readonly byCode = new Map<string, { count: number; message: string }>();
  count = 0;

  add({ code, message }: { code: string; message: string }): void {
    const entry = this.byCode.get(code) ?? { count: 0, message };
    entry.count++;
    this.byCode.set(code, entry);
    this.count++;
  }
}

export class Tally {
  readonly joins = new Durations();
  readonly gaps = new Durations();
  readonly failedJoins = new Failures();
  /** Seats that the server closed, and matches that ended on a rule's error. */
  readonly lost = new Failures();
  readonly matches = { made: 0, started: 0, finished: 0 };
  readonly commands = { accepted: 0, refused: 0 };
  playing = 0;
  reconnects = 0;
  bytesDown = 0;
  bytesUp = 0;
  messagesUp = 0;
  /** Added up over all players, and over all matches. */
  playerMs = 0;
  matchMs = 0;
  matchTicks = 0;
}
