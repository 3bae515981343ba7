/** Later than the worst documented delay. An alarm this overdue is taken to be lost, and is set again. */
const MISSING_AFTER_MS = 65_000;

/** An object's one alarm. It is set only when its time changes, because each setting is a billed row. */
export class Alarm {
  readonly #set: (atMs: number | null) => void;
  /** Undefined while it is unknown, as it is after a restart. */
  #wantedMs: number | null | undefined;
  #setForMs = Infinity;

  /** `set` changes the platform's alarm, and with null deletes it. */
  constructor(set: (atMs: number | null) => void) {
    this.#set = set;
  }

  fired(): void {
    this.#wantedMs = null;
    this.#setForMs = Infinity;
  }

  /** `Infinity` means no alarm. */
  moveTo(atMs: number, nowMs: number): void {
    const wantedMs = atMs === Infinity ? null : Math.ceil(atMs);
    if (wantedMs === this.#wantedMs && nowMs <= this.#setForMs + MISSING_AFTER_MS) return;
    this.#wantedMs = wantedMs;
    this.#setForMs = Math.max(wantedMs ?? Infinity, Math.floor(nowMs) + 1);
    this.#set(wantedMs === null ? null : this.#setForMs);
  }
}
