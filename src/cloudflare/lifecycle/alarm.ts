/** Later than the worst documented delay. An alarm this overdue is taken to be lost, and is set again. */
const MISSING_AFTER_MS = 65_000;
/** An alarm that has not fired may be put off once in this long, after a burst of eight: more than a match's start takes. */
const MOVE_COST_MS = 4000;
const MOVE_BURST_MS = 8 * MOVE_COST_MS;

/** An object's one alarm. It is set only when its time changes, because each setting is a billed row. */
export class Alarm {
  readonly #set: (atMs: number | null) => void;
  /** Undefined while it is unknown, as it is after a restart. */
  #wantedMs: number | null | undefined;
  #setForMs = Infinity;
  #spentUntilMs = -Infinity;

  /** `set` changes the platform's alarm, and with null deletes it. */
  constructor(set: (atMs: number | null) => void) {
    this.#set = set;
  }

  movesTooOften(nowMs: number): boolean {
    return this.#spentUntilMs - nowMs > MOVE_BURST_MS;
  }

  fired(): void {
    this.#wantedMs = null;
    this.#setForMs = Infinity;
  }

  /** For a deadline that each message or move may put off. An early alarm does no harm, so it is kept when that is cheaper. */
  ringBy(atMs: number, nowMs: number): void {
    this.moveTo(this.movesTooOften(nowMs) ? Math.min(atMs, this.#wantedMs ?? Infinity) : atMs, nowMs);
  }

  /** `Infinity` means no alarm. */
  moveTo(atMs: number, nowMs: number): void {
    const wantedMs = atMs === Infinity ? null : Math.ceil(atMs);
    if (wantedMs === this.#wantedMs && nowMs <= this.#setForMs + MISSING_AFTER_MS) return;
    if (this.#setForMs < Infinity && !this.movesTooOften(nowMs))
      this.#spentUntilMs = Math.max(this.#spentUntilMs, nowMs) + MOVE_COST_MS;
    this.#wantedMs = wantedMs;
    this.#setForMs = Math.max(wantedMs ?? Infinity, Math.floor(nowMs) + 1);
    this.#set(wantedMs === null ? null : this.#setForMs);
  }
}
