import type { Environment } from "./ports.ts";

/**
 * Nothing signals the end of a task, and a browser may run new input events before a timer of 0 ms. So the task also
 * counts as over this long after the caller has returned, which leaves time for the event's other listeners.
 */
const REST_OF_TASK_MS = 2;

type Surroundings = Pick<Environment, "now" | "setTimer">;
type Release = (index: number, viewTick: number) => void;

/** Holds presses until the end of the task that made them, so that they go with the held values that the task set. */
export class DeferredPresses {
  readonly #environment: Surroundings;
  readonly #release: Release;
  #presses: Parameters<Release>[] = [];
  #taskEndsAtMs = Infinity;

  constructor(environment: Surroundings, release: Release) {
    this.#environment = environment;
    this.#release = release;
  }

  add(index: number, viewTick: number): void {
    this.releaseIfDue();
    const presses = this.#presses;
    if (presses.push([index, viewTick]) > 1) return;
    void Promise.resolve().then(() => (this.#taskEndsAtMs = this.#environment.now() + REST_OF_TASK_MS));
    this.#environment.setTimer(() => presses === this.#presses && this.#releaseAll(), 0);
  }

  /** Releases the presses of an earlier task. Call it before the held values change, and before a tick reads them. */
  releaseIfDue(): void {
    if (this.#environment.now() >= this.#taskEndsAtMs) this.#releaseAll();
  }

  #releaseAll(): void {
    for (const press of this.#presses) this.#release(...press);
    this.#presses = [];
    this.#taskEndsAtMs = Infinity;
  }
}
