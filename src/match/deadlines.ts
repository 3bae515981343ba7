/** Collects the deadlines that are still ahead while each part of a match checks its own, and keeps the earliest. */
export class Deadlines {
  readonly nowMs: number;
  #earliestMs = Infinity;

  constructor(nowMs: number) {
    this.nowMs = nowMs;
  }

  get earliestMs(): number {
    return this.#earliestMs;
  }

  /** Returns true if that moment has come. Otherwise it adds the moment, so that the match wakes for it. */
  reachedOrWake(atMs: number): boolean {
    if (atMs <= this.nowMs) return true;
    this.wakeAt(atMs);
    return false;
  }

  wakeAt(atMs: number): void {
    this.#earliestMs = Math.min(this.#earliestMs, Math.max(atMs, this.nowMs + 1));
  }
}
