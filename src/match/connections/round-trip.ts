/** How long an inspection waits for its probes. A slower link is shown with the time that it has taken so far. */
const PROBE_WAIT_MS = 1000;
/** An answered probe stands for this long, so that many inspections at once cost a client one message. */
const PROBE_FRESH_MS = 1000;
/** Two seconds of receipts, while a match ticks. */
const RECENT_RECEIPTS = 8;

/**
 * One connection's current round trip. A probe measures it exactly, since a client answers that at once. Without one, it
 * is the quickest of the recent receipts, which a client may hold for up to a heartbeat.
 */
export class RoundTrip {
  #probe: { readonly receipt: number; readonly sentAtMs: number } | null = null;
  #measured: { readonly rttMs: number; readonly atMs: number } | null = null;
  readonly #recentMs: number[] = [];

  /** Until when an answer to the probe is worth waiting for. `-Infinity` if none is out. */
  get awaitedUntilMs(): number {
    return (this.#probe?.sentAtMs ?? -Infinity) + PROBE_WAIT_MS;
  }

  /** Null until something has been measured. */
  currentMs(nowMs: number): number | null {
    const rttMs = this.#measured?.rttMs ?? Math.min(...this.#recentMs);
    const waitedMs = nowMs - (this.#probe?.sentAtMs ?? nowMs);
    if (rttMs === Infinity) return waitedMs > 0 ? Math.round(waitedMs) : null;
    return Math.round(Math.max(rttMs, waitedMs));
  }

  wantsProbe(nowMs: number): boolean {
    return !this.#probe && nowMs - (this.#measured?.atMs ?? -Infinity) >= PROBE_FRESH_MS;
  }

  probed(receipt: number, nowMs: number): void {
    this.#probe = { receipt, sentAtMs: nowMs };
  }

  /** Returns whether that is the probe's receipt. */
  confirmProbe(receipt: number, nowMs: number): boolean {
    if (this.#probe?.receipt !== receipt) return false;
    this.#measured = { rttMs: nowMs - this.#probe.sentAtMs, atMs: nowMs };
    this.#probe = null;
    return true;
  }

  receiptReturned(afterMs: number, nowMs: number): void {
    if (this.#recentMs.push(afterMs) > RECENT_RECEIPTS) this.#recentMs.shift();
    if (this.#measured && nowMs - this.#measured.atMs >= PROBE_FRESH_MS + PROBE_WAIT_MS) this.#measured = null;
  }
}
