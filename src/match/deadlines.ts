/** Gathers the deadlines that are still ahead, as each part of a match checks its own, and keeps the earliest. */
export class Deadlines {
  readonly nowMs: number;
  earliestMs = Infinity;

  constructor(nowMs: number) {
    this.nowMs = nowMs;
  }

  /** Whether that moment has come. If it has not, the match will wake for it. */
  passed(atMs: number): boolean {
    if (atMs <= this.nowMs) return true;
    this.wakeAt(atMs);
    return false;
  }

  wakeAt(atMs: number): void {
    this.earliestMs = Math.min(this.earliestMs, Math.max(atMs, this.nowMs + 1));
  }
}
