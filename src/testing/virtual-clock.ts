interface Task {
  readonly atMs: number;
  readonly run: () => void;
}

/** Enough turns of the microtask queue for a few nested `await`s to finish. */
const SETTLING_TURNS = 24;
/** Before a longer leap than this, the test's own promises get the chance to act. */
const LONG_LEAP_MS = 40;

/** Virtual time. Tasks run in order of time, and in the order they were added when that is equal. */
export class VirtualClock {
  nowMs = 0;
  /** How many turns of the microtask queue promises get before time moves on. */
  settlingTurns = SETTLING_TURNS;
  #tasksRun = 0;
  /** Latest first, so that the next is taken from the end. */
  readonly #tasks: Task[] = [];

  /** Returns the function that cancels it. */
  at(atMs: number, run: () => void): () => void {
    const tasks = this.#tasks;
    const task: Task = { atMs: Math.max(atMs, this.nowMs), run };
    let place = tasks.length;
    while (place > 0 && tasks[place - 1]!.atMs <= task.atMs) place--;
    tasks.splice(place, 0, task);
    return () => {
      const index = tasks.indexOf(task);
      if (index >= 0) tasks.splice(index, 1);
    };
  }

  /** Moves time on to the next task, and runs it. Returns false if there is none. */
  runNext(): boolean {
    const task = this.#tasks.pop();
    if (!task) return false;
    this.nowMs = task.atMs;
    this.#tasksRun++;
    task.run();
    return true;
  }

  /** Runs tasks up to that moment, or until `done` says so. */
  async runUntil(endMs: number, done: () => boolean): Promise<void> {
    const nextMs = (): number => this.#tasks.at(-1)?.atMs ?? Infinity;
    for (await this.#settle(); !done();) {
      const tasksRun = this.#tasksRun;
      if (nextMs() > endMs || nextMs() - this.nowMs > LONG_LEAP_MS) await this.#settle();
      else await Promise.resolve();
      if (done()) break;
      // Another caller is running the clock too, and what its task began has yet to settle.
      if (tasksRun !== this.#tasksRun) continue;
      if (nextMs() > endMs) {
        this.nowMs = Math.max(this.nowMs, endMs);
        return;
      }
      this.runNext();
    }
  }

  async #settle(): Promise<void> {
    for (let turn = 0; turn < this.settlingTurns; turn++) await Promise.resolve();
  }
}
