/** An event takes no virtual time, so each is charged this much. It is an allowance, and not a measurement. */
export const EVENT_MS = 1;

/** Adds up an object's billed duration: the time that it runs, or cannot hibernate. */
export class AwakeMeter {
  #totalMs = 0;
  /** `#totalMs` covers the time up to here, which is just after the last event. */
  #untilMs = 0;
  #canHibernate = true;

  /** Call it after each event. Only an event changes whether the object can hibernate. */
  ran(nowMs: number, canHibernate: boolean): void {
    const fromMs = this.#canHibernate ? Math.max(this.#untilMs, nowMs) : this.#untilMs;
    this.#untilMs = nowMs + EVENT_MS;
    this.#totalMs += this.#untilMs - fromMs;
    this.#canHibernate = canHibernate;
  }

  totalMs(nowMs: number): number {
    const sinceMs = nowMs - this.#untilMs;
    return this.#totalMs + (this.#canHibernate ? Math.min(0, sinceMs) : sinceMs);
  }
}
