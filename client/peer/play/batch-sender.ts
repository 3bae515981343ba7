import { malformed } from "../../../src/core/codec/bits.ts";
import type { Clock } from "../../../src/runtime/ports.ts";
import { type Channel, MAX_DATAGRAM_BYTES } from "../links/channel.ts";
import {
  type Batch,
  type BatchWriter,
  FRAGMENT_BYTES,
  type Fragment,
  MAX_BATCH_MESSAGES,
  MAX_FRAGMENTS,
  encodeDatagram,
  fragmentsOf,
} from "./batch.ts";

/** An acknowledgement goes alone only if no datagram has gone for this long. */
const ACKNOWLEDGE_EVERY_MS = 50;
/** A link with more than this waiting is backed up: what is added now would be stale when it left. */
const BACKED_UP_BYTES = MAX_DATAGRAM_BYTES;
/** A backed-up link still gets 2 kB a second, because the queue may be another channel's, which datagrams overtake. */
const TRICKLE_BYTES_PER_MS = 2;
/** A link does not say when it has drained, so it is asked this often. */
const DRAIN_POLL_MS = 10;
/** About what SCTP, DTLS, UDP and IP add to a datagram. */
const PACKET_HEADER_BYTES = 100;
/** A batch over this size is too costly to repeat straight away. */
const MAX_QUICK_REPEAT_BYTES = 400;
/** Under heavy loss a batch of many fragments may never arrive whole, so after this long it goes on the reliable side. */
const MAX_FRAGMENTED_WAIT_MS = 1000;
/**
 * When the newest few messages hold more than this, they go once, on the reliable side. Repeating them would take more
 * than the 30 kB a second that SCTP's congestion control leaves at 5% loss. Only the newest count, so that small messages
 * which pile up in an outage stay in datagrams, which recover sooner.
 */
const MAX_RECENT_BYTES = 1200;
const RECENT_MESSAGES = 8;

/** Decides when a batch or an acknowledgement is sent, and on which side of the channel. */
export class BatchSender {
  readonly #channel: Channel;
  readonly #clock: Clock;
  readonly #writer: BatchWriter;
  readonly #sendReliably: (batch: Batch) => void;
  /** The other end has acknowledged the messages up to `#base`, or will get them on the reliable side. */
  #base = 0;
  #last = 0;
  /** What each message after `#base` adds to a batch, apart from its snapshot. */
  readonly #repeatedBytes: number[] = [];
  #acknowledged = 0;
  /** Since when `#base` has stood still with messages waiting. */
  #waitingSinceMs = 0;
  #batchDueMs = Infinity;
  #acknowledgementDueMs = Infinity;
  #sentAtMs = -Infinity;
  #lastBatch = { last: 0, trickleAtMs: -Infinity };
  #timer: { readonly atMs: number; cancel(): void } | null = null;

  constructor(channel: Channel, clock: Clock, writer: BatchWriter, sendReliably: (batch: Batch) => void) {
    this.#channel = channel;
    this.#clock = clock;
    this.#writer = writer;
    this.#sendReliably = sendReliably;
  }

  add(message: Uint8Array): void {
    const nowMs = this.#clock.now();
    if (this.#last++ === this.#base) this.#waitingSinceMs = nowMs;
    this.#batchDueMs = nowMs;
    const waiting = this.#repeatedBytes.push(this.#writer.add(message));
    const recentBytes = this.#repeatedBytes.slice(-RECENT_MESSAGES).reduce((total, bytes) => total + bytes);
    // The first message is a hello or a welcome. The other end may not be listening for datagrams yet.
    if (this.#last === 1 || recentBytes > MAX_RECENT_BYTES || waiting === MAX_BATCH_MESSAGES) this.flush();
    this.#poll(nowMs);
  }

  /** Takes the other end's acknowledgement. */
  confirm(number: number): void {
    if (number > this.#last) malformed(`Message ${number} was acknowledged, but only ${this.#last} were sent.`);
    if (number > this.#base) this.#settle(number);
  }

  /** Tells the other end soon that everything up to this message of its own has arrived. */
  acknowledge(number: number): void {
    this.#acknowledged = number;
    this.#acknowledgementDueMs = this.#sentAtMs + ACKNOWLEDGE_EVERY_MS;
    this.#poll(this.#clock.now());
  }

  /** Sends all that is unacknowledged on the reliable side. */
  flush(batch = this.#nextBatch()): void {
    if (!batch) return;
    this.#settle(batch.last);
    this.#sendReliably(batch);
  }

  stop(): void {
    this.#batchDueMs = this.#acknowledgementDueMs = Infinity;
    this.#poll(0);
  }

  #nextBatch(): Batch | null {
    return this.#last > this.#base ? { base: this.#base, last: this.#last, content: this.#writer.encode() } : null;
  }

  #settle(number: number): void {
    this.#writer.settle(number - this.#base);
    this.#repeatedBytes.splice(0, number - this.#base);
    this.#base = number;
    this.#waitingSinceMs = this.#clock.now();
    if (number === this.#last) this.#batchDueMs = Infinity;
  }

  #poll(nowMs: number): void {
    if (nowMs >= this.#batchDueMs) {
      const isHeldBack = this.#channel.bufferedBytes > BACKED_UP_BYTES && nowMs < this.#lastBatch.trickleAtMs;
      if (isHeldBack) this.#batchDueMs = nowMs + DRAIN_POLL_MS;
      else this.#sendBatch(this.#nextBatch()!, nowMs);
    }
    if (nowMs >= this.#acknowledgementDueMs) this.#sendDatagram(null, nowMs);
    const atMs = Math.min(this.#batchDueMs, this.#acknowledgementDueMs);
    if (atMs === this.#timer?.atMs) return;
    this.#timer?.cancel();
    const fire = (): void => {
      this.#timer = null;
      // A timer may fire a little before the clock shows its time.
      this.#poll(Math.max(atMs, this.#clock.now()));
    };
    this.#timer = atMs === Infinity ? null : { atMs, cancel: this.#clock.setTimer(fire, atMs) };
  }

  #sendBatch(batch: Batch, nowMs: number): void {
    const { length } = batch.content;
    const isRepeat = batch.last === this.#lastBatch.last;
    this.#lastBatch = { last: batch.last, trickleAtMs: nowMs + (length + PACKET_HEADER_BYTES) / TRICKLE_BYTES_PER_MS };
    const mostFragments = nowMs - this.#waitingSinceMs > MAX_FRAGMENTED_WAIT_MS ? 1 : MAX_FRAGMENTS;
    if (length > mostFragments * FRAGMENT_BYTES) return this.flush(batch);
    const fragments = fragmentsOf(batch);
    const [firstMs, laterMs] = this.#writer.repeatAfterMs;
    this.#batchDueMs = nowMs + (isRepeat || length > MAX_QUICK_REPEAT_BYTES ? laterMs * fragments.length : firstMs);
    for (const fragment of fragments) this.#sendDatagram(fragment, nowMs);
  }

  #sendDatagram(fragment: Fragment | null, nowMs: number): void {
    this.#sentAtMs = nowMs;
    this.#acknowledgementDueMs = Infinity;
    this.#channel.sendDatagram(encodeDatagram({ acknowledged: this.#acknowledged, fragment }));
  }
}
