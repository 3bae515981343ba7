// What every part of one seed shares: its clock, its randomness, and the record of what happened.
import { Stream, withConveniences } from "../../../src/core/math/random.ts";
import { VirtualClock } from "../../../src/testing/virtual-clock.ts";

const START_MS = 1_800_000_000_000;
/** Far more than any seed needs, so reaching it means that something wakes for ever. */
const MAX_TASKS = 200_000;

/** The times during which something was so, such as an outage. */
export class Spans {
  #spans = [];

  /** Returns the span, whose `toMs` may be set later. */
  add(fromMs, toMs = Infinity) {
    const span = { fromMs, toMs };
    this.#spans.push(span);
    return span;
  }

  /** How much of the time from `fromMs` to `toMs` lies in any span of these. */
  static coveredMs(all, fromMs, toMs) {
    let [totalMs, reachedMs] = [0, fromMs];
    for (const span of all.flatMap((spans) => spans.#spans).sort((a, b) => a.fromMs - b.fromMs)) {
      const endMs = Math.min(span.toMs, toMs);
      totalMs += Math.max(0, endMs - Math.max(span.fromMs, reachedMs));
      reachedMs = Math.max(reachedMs, endMs);
    }
    return totalMs;
  }

  extendedBy(tailMs) {
    const extended = new Spans();
    for (const { fromMs, toMs } of this.#spans) extended.add(fromMs, toMs + tailMs);
    return extended;
  }

  overlaps(fromMs, toMs = fromMs) {
    return this.#spans.some((span) => span.fromMs <= toMs && span.toMs >= fromMs);
  }
}

export class RunState {
  clock = new VirtualClock();
  /** Each broken promise, as `{ check, message }`. */
  failures = [];
  trace = [];
  #tally;

  constructor(seed, tally) {
    const stream = new Stream([seed, 0, 0, 0, 0, 0, 0, 1]);
    this.random = withConveniences(() => stream.fraction());
    // Matches draw entropy with every receipt, and ChaCha is too slow for that. This is Mulberry32.
    let state = this.random.int(0, 2 ** 31);
    this.entropy = () => {
      let mixed = Math.imul((state = (state + 0x6d2b79f5) | 0) ^ (state >>> 15), state | 1);
      mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
      return (mixed ^ (mixed >>> 14)) >>> 0;
    };
    this.clock.nowMs = START_MS;
    this.#tally = tally;
  }

  get nowMs() {
    return this.clock.nowMs;
  }

  uuid = () => `${this.entropy().toString(16)}-${this.entropy().toString(16)}`;

  chance(probability) {
    return this.random() < probability;
  }

  /** Picks from `[weight, item]` pairs. */
  weighted(pairs) {
    let left = this.random() * pairs.reduce((total, [weight]) => total + weight, 0);
    return pairs.find(([weight]) => (left -= weight) < 0)[1];
  }

  after(delayMs, task) {
    return this.clock.at(this.nowMs + delayMs, task);
  }

  sleep(delayMs) {
    return new Promise((resolve) => this.after(delayMs, resolve));
  }

  count(what) {
    this.#tally[what] = (this.#tally[what] ?? 0) + 1;
  }

  note(line) {
    this.trace.push(`${((this.nowMs - START_MS) / 1000).toFixed(3).padStart(9)}  ${line}`);
  }

  /** Counts one use of a check, and records a failure unless it holds. */
  check(check, holds, describe) {
    this.count(`checked: ${check}`);
    if (!holds) this.fail(check, describe());
  }

  fail(check, message) {
    this.note(`FAILED ${check}: ${message}`);
    this.failures.push({ check, message });
  }

  /** Runs until no task is left. Every promise that can settle does so between two tasks, so a seed has one order. */
  runToEnd() {
    return new Promise((resolve) => {
      let tasks = 0;
      // Node runs a tick that a microtask has queued only once there are no more microtasks.
      const afterMicrotasks = () => process.nextTick(step);
      const step = () => {
        try {
          if (!this.clock.runNext()) return resolve();
        } catch (error) {
          this.fail("nothing throws", error.stack);
        }
        if (++tasks < MAX_TASKS) return void Promise.resolve().then(afterMicrotasks);
        resolve(this.fail("everything comes to rest", `Tasks still run after ${MAX_TASKS} of them.`));
      };
      void Promise.resolve().then(afterMicrotasks);
    });
  }
}
