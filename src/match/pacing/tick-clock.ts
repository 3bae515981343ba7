/** Each alarm re-arms itself this far ahead. */
export const ALARM_EVERY_MS = 10_000;
/** Longer than the worst documented alarm delay, a minute, so that a late alarm does not pause play. */
export const LEASE_MS = 90_000;
/** Further behind than this, the lost time is skipped: a burst of ticks would be worse than a pause. */
const MAX_CATCH_UP_TICKS = 5;

/** When ticks are due. Only an alarm starts them or keeps them going. */
export class TickClock {
  /** Counts the times that ticks moved against real time. */
  shifts = 0;
  readonly tickMs: number;
  readonly #alarmPerTick: boolean;
  #leaseUntilMs = 0;
  #renewAtMs: number | null = null;
  #inAlarm = false;
  /** Deadlines are counted from an anchor, so that rounding never adds up to drift. */
  #anchorMs = 0;
  #ticksSinceAnchor = 0;

  constructor(tickRate: number, alarmPerTick: boolean) {
    this.tickMs = 1000 / tickRate;
    this.#alarmPerTick = alarmPerTick;
  }

  get running(): boolean {
    return this.#leaseUntilMs > 0;
  }

  get nextTickMs(): number {
    return this.#anchorMs + this.#ticksSinceAnchor * this.tickMs;
  }

  /** When the newest tick was due. */
  get lastTickMs(): number {
    return this.nextTickMs - this.tickMs;
  }

  /** Call when an alarm fires for a match that wants to tick. */
  grant(nowMs: number): void {
    if (!this.running) this.#anchor(nowMs);
    this.#leaseUntilMs = nowMs + LEASE_MS;
    this.#renewAtMs = nowMs + ALARM_EVERY_MS;
    this.#inAlarm = true;
  }

  stop(): void {
    this.#leaseUntilMs = 0;
    this.#renewAtMs = null;
  }

  /** Whether a tick should run now. Call `ticked` if it does. */
  isDue(nowMs: number): boolean {
    if (this.running && nowMs > this.#leaseUntilMs) this.#leaseUntilMs = 0;
    return this.running && (this.#inAlarm || !this.#alarmPerTick) && this.nextTickMs <= nowMs;
  }

  ticked(nowMs: number): void {
    if (nowMs - this.nextTickMs > MAX_CATCH_UP_TICKS * this.tickMs) this.#anchor(nowMs);
    this.#ticksSinceAnchor++;
  }

  /** The alarm and the timer that a match which wants to tick needs next. `notBeforeMs` holds a tick back. */
  wakeUps(nowMs: number, notBeforeMs: number): { alarmAtMs: number; timerAtMs: number | null } {
    const tickAtMs = Math.ceil(Math.max(this.nextTickMs, notBeforeMs));
    this.#inAlarm = false;
    this.#renewAtMs ??= nowMs + 1;
    if (!this.running) return { alarmAtMs: this.#renewAtMs, timerAtMs: null };
    return this.#alarmPerTick
      ? { alarmAtMs: tickAtMs, timerAtMs: null }
      : { alarmAtMs: this.#renewAtMs, timerAtMs: tickAtMs };
  }

  #anchor(nowMs: number): void {
    this.#anchorMs = nowMs;
    this.#ticksSinceAnchor = 0;
    this.shifts++;
  }
}
