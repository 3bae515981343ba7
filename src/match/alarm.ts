/** Later than the worst documented delay. An alarm this overdue is taken to be lost, and is set again. */
const MISSING_AFTER_MS = 65_000;

/** Tracks the object's one alarm, so that it is set only when it must change: each setting is a billed row. */
export class Alarm {
  /** Undefined while unknown, as it is after a restart. */
  #wantedMs: number | null | undefined;
  #setForMs = Infinity;

  fired(): void {
    this.#wantedMs = null;
    this.#setForMs = Infinity;
  }

  /** The time to set it to, null to delete it, or undefined to leave it. */
  change(atMs: number, nowMs: number): number | null | undefined {
    const wantedMs = atMs === Infinity ? null : Math.ceil(atMs);
    if (wantedMs === this.#wantedMs && nowMs <= this.#setForMs + MISSING_AFTER_MS) return undefined;
    this.#wantedMs = wantedMs;
    this.#setForMs = Math.max(wantedMs ?? Infinity, Math.floor(nowMs) + 1);
    return wantedMs === null ? null : this.#setForMs;
  }
}
