import { setTimer } from "../../connection/environment.ts";
import { CandidateBudget, encodeSignals } from "./signals.ts";

/** Local candidates take a few milliseconds, and a STUN server's take one round trip. */
const FIRST_WAIT_MS = 100;
/** Each later batch waits twice as long as the one before, up to this. Late candidates come from slow relays. */
const MAX_WAIT_MS = 800;

/** Gathers one end's description and candidates into few signals, since each is a billed message that wakes the anchor. */
export class SignalBatcher {
  readonly #send: (text: string) => void;
  readonly #budget = new CandidateBudget();
  #sdp: string | undefined;
  #candidates: string[] = [];
  #waitMs = FIRST_WAIT_MS;
  #cancelTimer: (() => void) | null = null;

  constructor(send: (text: string) => void) {
    this.#send = send;
  }

  /** Call it before any candidate is added. */
  describe(sdp: string): void {
    this.#sdp = sdp;
    this.#flushSoon();
  }

  add(candidate: string): void {
    // An active TCP candidate can only call a passive one, and browsers have none.
    if (candidate.includes(" tcptype active") || this.#budget.take(candidate)) return;
    this.#candidates.push(candidate);
    this.#flushSoon();
  }

  /** Sends what is waiting, if anything is. */
  flush(): void {
    const waiting = { sdp: this.#sdp, candidates: this.#candidates };
    this.discard();
    if (waiting.sdp === undefined && waiting.candidates.length === 0) return;
    this.#waitMs = Math.min(this.#waitMs * 2, MAX_WAIT_MS);
    for (const text of encodeSignals(waiting)) this.#send(text);
  }

  discard(): void {
    this.#cancelTimer?.();
    [this.#sdp, this.#candidates, this.#cancelTimer] = [undefined, [], null];
  }

  #flushSoon(): void {
    this.#cancelTimer ??= setTimer(() => this.flush(), this.#waitMs);
  }
}
