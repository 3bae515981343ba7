// Checks that a matched player is still there. A Lobby is not told when a page closes during a long poll, so it ends the
// poll early and waits for the next one. Otherwise the others would wait 20 s for somebody who has gone.

/** A poll this recent needs no check. It spans two matching passes, so a busy queue checks almost nobody. */
const FRESH_POLL_MS = 2_000;
/** An answer counts for this long. Otherwise a slow player's answer would always come after the others' had lapsed. */
const ANSWER_LASTS_MS = 10_000;

/** One searching player's polls. It is kept only in memory. */
export class RollCall {
  /** When the last long poll began. A player who has made none has no poll to end, and is not called. */
  #polledAtMs = Infinity;
  #calledAtMs = -Infinity;
  #isAwaited = false;

  /** True from a call until the next poll. The player is not matched meanwhile. */
  get isAwaited(): boolean {
    return this.#isAwaited;
  }

  polled(nowMs: number): void {
    this.#polledAtMs = nowMs;
    this.#isAwaited = false;
  }

  /** Whether the player must be called before they are seated. */
  isDue(nowMs: number): boolean {
    return this.mayCall(nowMs) && nowMs - this.#polledAtMs > FRESH_POLL_MS;
  }

  mayCall(nowMs: number): boolean {
    return this.#polledAtMs < Infinity && nowMs - this.#calledAtMs > ANSWER_LASTS_MS;
  }

  call(nowMs: number): void {
    this.#calledAtMs = nowMs;
    this.awaitPoll();
  }

  awaitPoll(): void {
    this.#isAwaited = true;
  }
}
