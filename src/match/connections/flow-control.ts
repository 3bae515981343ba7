import { HEARTBEAT_MS } from "../../core/protocol/messages.ts";
import { RoundTrip } from "./round-trip.ts";

/** Sending pauses when a receipt is this late, beyond the link's own round trip, or this many bytes are unconfirmed. */
const MAX_UNCONFIRMED_MS = 1000;
const MAX_UNCONFIRMED_BYTES = 128 * 1024;
/** A heavy stream asks for receipts sooner than the heartbeat would. */
const RECEIPT_EVERY_BYTES = 16 * 1024;
/** An honest client may return a receipt from before the match left memory. Many wrong ones are guesses. */
const MAX_WRONG_RECEIPTS = 16;

interface Receipt {
  readonly value: number;
  readonly sentAtMs: number;
  readonly sentBytes: number;
  /** Null for the receipt of a piece, which proves no tick. */
  readonly tick: number | null;
}

/**
 * Backpressure for one connection. Messages carry random receipts that the client must return, which proves that it is
 * reading. A socket cannot tell that: it buffers whatever is sent, without bound.
 */
export class FlowControl {
  readonly roundTrip = new RoundTrip();
  #waiting: Receipt[] = [];
  #sentBytes = 0;
  #confirmedBytes = 0;
  #lastAsked = { atMs: -Infinity, bytes: 0 };
  #fastestMs = Infinity;
  #progressAtMs = -Infinity;
  #wrong = 0;

  get isGuessing(): boolean {
    return this.#wrong > MAX_WRONG_RECEIPTS;
  }

  /** Whether the client is still downloading a message that went in pieces. */
  get hasPiecesOut(): boolean {
    return this.#waiting.some(({ tick }) => tick === null);
  }

  /** For how long a receipt has been out with none coming back. A long download that keeps arriving is no stall. */
  stalledMs(nowMs: number): number {
    return Math.min(this.#waitedMs(nowMs), nowMs - this.#progressAtMs);
  }

  isBlocked(nowMs: number): boolean {
    const allowanceMs = MAX_UNCONFIRMED_MS + Math.min(this.#fastestMs, MAX_UNCONFIRMED_MS);
    return this.#waitedMs(nowMs) > allowanceMs || this.#sentBytes - this.#confirmedBytes > MAX_UNCONFIRMED_BYTES;
  }

  /** Whether a message should carry a receipt. An idle match asks only by size, so that clients stay quiet. */
  wantsReceipt(nowMs: number, ticking: boolean, bodyBytes: number): boolean {
    const byTime = ticking && nowMs - this.#lastAsked.atMs >= HEARTBEAT_MS;
    return byTime || this.#sentBytes + bodyBytes - this.#lastAsked.bytes >= RECEIPT_EVERY_BYTES;
  }

  sent(bytes: number, receipt: number | undefined, tick: number | null, nowMs: number): void {
    this.#sentBytes += bytes;
    if (receipt === undefined) return;
    this.#waiting.push({ value: receipt, sentAtMs: nowMs, sentBytes: this.#sentBytes, tick });
    this.#lastAsked = { atMs: nowMs, bytes: this.#sentBytes };
  }

  sentPiece(bytes: number, receipt: number, nowMs: number): void {
    this.sent(bytes, receipt, null, nowMs);
  }

  /** Returns whether that is the receipt of the oldest piece that is out, or of a probe. */
  confirmPiece(value: number, nowMs: number): boolean {
    if (this.roundTrip.confirmProbe(value, nowMs)) return true;
    const index = this.#waiting.findIndex(({ tick }) => tick === null);
    if (this.#waiting[index]?.value !== value) return false;
    // Earlier messages have arrived too, and the client's next packet may still return the receipt of one.
    this.#confirmed(this.#waiting.splice(index, 1)[0]!, nowMs);
    return true;
  }

  /** No receipt that is out will come back, since the client now plays elsewhere. */
  forgive(): void {
    this.#waiting = [];
    this.#confirmedBytes = this.#sentBytes;
  }

  /** The client is still reading what it was sent before the match left memory. */
  progressed(nowMs: number): void {
    this.#progressAtMs = nowMs;
  }

  /** Returns the tick that the client has now proved to have received. */
  confirm(value: number, nowMs: number): number | null {
    const index = this.#waiting.findIndex((receipt) => receipt.value === value);
    if (index < 0) {
      this.#wrong++;
      return null;
    }
    const receipt = this.#waiting.splice(0, index + 1).at(-1)!;
    this.#confirmed(receipt, nowMs);
    return receipt.tick;
  }

  #confirmed({ sentBytes, sentAtMs }: Receipt, nowMs: number): void {
    this.#confirmedBytes = Math.max(this.#confirmedBytes, sentBytes);
    this.#fastestMs = Math.min(this.#fastestMs, nowMs - sentAtMs);
    this.roundTrip.receiptReturned(nowMs - sentAtMs, nowMs);
    this.#progressAtMs = nowMs;
  }

  /** For how long the oldest receipt has been out. */
  #waitedMs(nowMs: number): number {
    return nowMs - (this.#waiting[0]?.sentAtMs ?? nowMs);
  }
}
