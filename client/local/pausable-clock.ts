import type { Clock } from "../../src/runtime/ports.ts";

/** A wake-up later than this means a hidden tab, a sleeping laptop or a debugger. That time is skipped, not played. */
const MAX_LATE_MS = 250;
/** The clock wakes at least this often while it has a timer, so that it can tell a stall from a long wait. */
const MAX_SLEEP_MS = 250;

interface Task {
  readonly atMs: number;
  readonly run: () => void;
}

/**
 * The time of a local match, in whole milliseconds. It follows a real clock while it is running, and skips stalls.
 * Timers run in order, and each sees exactly the time that it asked for, so the match and its clients see no jitter.
 * A timer for the present runs in a microtask, even while the clock is stopped.
 */
export class PausableClock implements Clock {
  readonly #real: Clock;
  /** Earliest first. */
  readonly #tasks: Task[] = [];
  /** The time that timers have run up to. */
  #reachedMs: number;
  /** What to add to the real clock. Null while stopped. */
  #offsetMs: number | null = null;
  #wake: { readonly atMs: number; cancel(): void } | null = null;
  #isInTask = false;
  #isClosed = false;

  /** It starts stopped. */
  constructor(real: Clock, startMs: number) {
    this.#real = real;
    this.#reachedMs = startMs;
  }

  get isRunning(): boolean {
    return this.#offsetMs !== null;
  }

  /** It stays short of the next timer until that has run. */
  now(): number {
    if (this.#isInTask || this.#offsetMs === null) return this.#reachedMs;
    const realMs = Math.floor(this.#real.now() + this.#offsetMs);
    return Math.max(this.#reachedMs, Math.min(realMs, (this.#wake?.atMs ?? Infinity) - 1));
  }

  setTimer(run: () => void, atMs: number): () => void {
    if (this.#isClosed) return () => {};
    const tasks = this.#tasks;
    this.#reachedMs = this.now();
    const task = { atMs: Math.max(Math.ceil(atMs), this.#reachedMs), run };
    let place = tasks.length;
    while (place > 0 && tasks[place - 1]!.atMs > task.atMs) place--;
    tasks.splice(place, 0, task);
    if (!this.#isInTask) {
      if (task.atMs === this.#reachedMs) void Promise.resolve().then(() => this.runDue());
      this.#wakeAt(Math.min(this.#wake?.atMs ?? Infinity, this.#nextWakeMs));
    }
    return () => {
      const index = tasks.indexOf(task);
      if (index >= 0) tasks.splice(index, 1);
    };
  }

  /** Runs a callback after the caller's own code, with no time passing. */
  soon(run: () => void): void {
    this.setTimer(run, -Infinity);
  }

  setRunning(isRunning: boolean): void {
    if (this.#isClosed || isRunning === this.isRunning) return;
    this.#reachedMs = this.now();
    this.#offsetMs = isRunning ? this.#reachedMs - this.#real.now() : null;
    this.#wakeAt(this.#reachedMs);
  }

  /** Runs the timers for the present, and lets no time pass. */
  runDue(): void {
    if (this.#isInTask) return;
    this.#runUntil(this.#reachedMs);
    this.#wakeAt(Math.min(this.#wake?.atMs ?? Infinity, this.#nextWakeMs));
  }

  /** Runs the timers that real time has reached. */
  catchUp(): void {
    if (this.#isInTask || this.#offsetMs === null) return;
    let endMs = Math.floor(this.#real.now() + this.#offsetMs);
    if (this.#wake && endMs - this.#wake.atMs > MAX_LATE_MS) {
      this.#offsetMs -= endMs - this.#wake.atMs;
      endMs = this.#wake.atMs;
      this.#wakeAt(Infinity);
    }
    try {
      this.#runUntil(endMs);
    } finally {
      this.#wakeAt(this.#nextWakeMs);
    }
  }

  /** Stops for good, and drops every timer. */
  close(): void {
    this.setRunning(false);
    this.#isClosed = true;
    this.#tasks.length = 0;
  }

  get #nextWakeMs(): number {
    const [next] = this.#tasks;
    return next ? Math.min(next.atMs, this.#reachedMs + MAX_SLEEP_MS) : Infinity;
  }

  #runUntil(endMs: number): void {
    const offsetMs = this.#offsetMs;
    // A timer may stop the clock, and then only those for the same moment still run.
    const limitMs = (): number => (this.#offsetMs === offsetMs ? Math.max(endMs, this.#reachedMs) : this.#reachedMs);
    this.#isInTask = true;
    try {
      while (this.#tasks[0] && this.#tasks[0].atMs <= limitMs()) {
        const { atMs, run } = this.#tasks.shift()!;
        this.#reachedMs = atMs;
        run();
      }
      this.#reachedMs = limitMs();
    } finally {
      this.#isInTask = false;
    }
  }

  /** Keeps the one real timer. A stopped clock has none. */
  #wakeAt(atMs: number): void {
    if (this.#offsetMs !== null && atMs === this.#wake?.atMs) return;
    this.#wake?.cancel();
    this.#wake = null;
    if (this.#offsetMs === null || atMs === Infinity) return;
    const fire = (): void => {
      this.catchUp();
      // A real timer may fire a little early, and must then be set again.
      if (this.#wake !== wake) return;
      this.#wake = null;
      this.#wakeAt(atMs);
    };
    const wake = (this.#wake = { atMs, cancel: this.#real.setTimer(fire, atMs - this.#offsetMs) });
  }
}
