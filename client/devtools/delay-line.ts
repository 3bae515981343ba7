import type { Environment } from "../connection/ports.ts";

/** A delay queue for one direction of one connection. Only its head has a timer, so the order is kept. */
export class DelayLine {
  readonly #environment: Environment;
  readonly #heldUntilMs: () => number;
  readonly #queue: { readonly dueMs: number; readonly deliver: () => void }[] = [];

  /** Nothing passes before `heldUntilMs`, which is asked again at that time. */
  constructor(environment: Environment, heldUntilMs: () => number) {
    this.#environment = environment;
    this.#heldUntilMs = heldUntilMs;
  }

  add(dueMs: number, deliver: () => void): void {
    if (this.#queue.push({ dueMs, deliver }) === 1) this.#drain();
  }

  #drain(): void {
    for (let head = this.#queue[0]; head; head = this.#queue[0]) {
      const waitMs = Math.max(head.dueMs, this.#heldUntilMs()) - this.#environment.now();
      if (waitMs > 0) return void this.#environment.setTimer(() => this.#drain(), Math.ceil(waitMs));
      head.deliver();
      this.#queue.shift();
    }
  }
}
