import type { IceServer } from "../../../src/core/protocol/peer/ice-server.ts";
import type { Clock } from "../../../src/runtime/ports.ts";
import { MAX_DATAGRAM_BYTES } from "./channel.ts";
import { FIRST_CHANNEL_ID, PING, PONG, viewOf } from "./frames.ts";
import { Allowance, BYTE_RATE, PACKET_RATE } from "./limits.ts";
import { MAX_LINK_MESSAGE_BYTES, type PeerLink, type PeerNetwork } from "./ports.ts";
import { MAX_SIGNALS_PER_ATTEMPT, type Signal, encodeSignal, fitsSignal } from "./signals.ts";

/** A ping goes when no datagram has for this long. Reliable frames do not count, since one loss stalls them all. */
export const HEARTBEAT_MS = 200;
/** A busy link is pinged too, to keep its round trip fresh. */
const PING_EVERY_MS = 1000;
export const SILENCE_MS = 5000;
/** A timer this late means that the page was frozen. A hidden tab's timers are up to 1 s late. */
const FROZEN_MS = 1500;
/** After a freeze, the packets that waited get this long to be read. */
const THAW_MS = 2000;
/** The round trip is the median of this many, so that one late pong does not move it. */
const RTT_SAMPLES = 5;
/** A ping holds the low 16 bits of its sender's milliseconds, and the pong repeats them. */
const PING_BYTES = 3;
const STAMP_MASK = 0xffff;

export interface AttemptPlan {
  readonly number: number;
  readonly isCaller: boolean;
  readonly iceServers: readonly IceServer[];
  readonly openWithinMs: number;
}

/** After `lost` or `refuse`, the owner closes the attempt. */
export interface AttemptOwner {
  signal(text: string): void;
  opened(): void;
  /** The first round trip is known. */
  measured(): void;
  heard(nowMs: number): void;
  frame(bytes: Uint8Array): void;
  datagram(bytes: Uint8Array): void;
  lost(): void;
  refuse(problem: string): void;
}

/** One PeerLink, from its first signal until it closes: its signals, its heartbeat and the rate of what it takes in. */
export class Attempt {
  readonly number: number;
  readonly #clock: Clock;
  readonly #owner: AttemptOwner;
  readonly #link: PeerLink | null;
  readonly #packets = new Allowance(PACKET_RATE);
  readonly #bytes = new Allowance(BYTE_RATE);
  readonly #roundTripsMs: number[] = [];
  #state: "opening" | "open" | "closed" = "opening";
  #signalsSent = 0;
  #lastSignalIndex = -1;
  #deadlineMs: number;
  /** One silence is excused by one freeze, so that a page whose timers are always late still finds dead links. */
  #hasThawed = false;
  #sentAtMs = -Infinity;
  #pingedAtMs = -Infinity;
  #cancelTimer = (): void => {};

  constructor(network: PeerNetwork, clock: Clock, plan: AttemptPlan, owner: AttemptOwner) {
    this.number = plan.number;
    this.#clock = clock;
    this.#owner = owner;
    this.#deadlineMs = clock.now() + plan.openWithinMs;
    try {
      this.#link = network.link(plan.isCaller, plan.iceServers, {
        signal: (text) => this.#sendSignal(text),
        opened: () => this.#open(),
        message: (bytes) => this.#admit(bytes, MAX_LINK_MESSAGE_BYTES) && owner.frame(bytes),
        datagram: (bytes) => this.#admit(bytes, 1 + MAX_DATAGRAM_BYTES) && this.#readDatagram(bytes),
        closed: () => this.#state !== "closed" && owner.lost(),
        refused: (problem) => this.#state !== "closed" && owner.refuse(problem),
      });
    } catch {
      // A browser may forbid WebRTC, or reject an ICE server. That is a link that never opens.
      this.#link = null;
    }
    this.#wakeAt(this.#deadlineMs);
  }

  get isOpen(): boolean {
    return this.#state === "open";
  }

  /** Null until the first pong. */
  get rttMs(): number | null {
    const sorted = [...this.#roundTripsMs];
    sorted.sort((a, b) => a - b);
    return sorted[(sorted.length - 1) >> 1] ?? null;
  }

  get bufferedBytes(): number {
    return this.#link?.bufferedBytes ?? 0;
  }

  /** Drops a repeated signal, and any whose first was lost: candidates mean nothing without their description. */
  signalled({ index, text }: Signal): void {
    if (index <= this.#lastSignalIndex || (this.#lastSignalIndex < 0 && index > 0)) return;
    this.#lastSignalIndex = index;
    this.#link?.signal(text);
  }

  send(bytes: Uint8Array): void {
    this.#link?.send(bytes);
  }

  sendDatagram(bytes: Uint8Array): void {
    this.#sentAtMs = this.#clock.now();
    this.#link?.sendDatagram(bytes);
  }

  close(): void {
    this.#state = "closed";
    this.#cancelTimer();
    this.#link?.close();
  }

  #sendSignal(text: string): void {
    if (this.#state === "closed" || this.#signalsSent === MAX_SIGNALS_PER_ATTEMPT) return;
    const signal = encodeSignal({ attempt: this.number, index: this.#signalsSent++, text });
    if (fitsSignal(signal)) this.#owner.signal(signal);
  }

  #open(): void {
    if (this.#state !== "opening") return;
    this.#state = "open";
    this.#hear();
    this.#beat();
    this.#owner.opened();
  }

  #hear(): void {
    const nowMs = this.#clock.now();
    this.#deadlineMs = nowMs + SILENCE_MS;
    this.#hasThawed = false;
    this.#owner.heard(nowMs);
  }

  /** Counts a packet against the limits. Returns whether to read it. */
  #admit({ length }: Uint8Array, maxBytes: number): boolean {
    // The other end's first packet can come before this end is told that the link is open.
    this.#open();
    if (!this.isOpen) return false;
    const nowMs = this.#clock.now();
    if (length === 0 || length > maxBytes) this.#owner.refuse(`a packet of ${length} bytes`);
    else if (!this.#packets.take(1, nowMs)) this.#owner.refuse(`more than ${PACKET_RATE.perSecond} packets a second`);
    else if (!this.#bytes.take(length, nowMs)) this.#owner.refuse(`more than ${BYTE_RATE.perSecond} bytes a second`);
    else this.#hear();
    return this.isOpen;
  }

  #readDatagram(bytes: Uint8Array): void {
    if (bytes[0]! >= FIRST_CHANNEL_ID) return this.#owner.datagram(bytes);
    if (bytes.length !== PING_BYTES) return this.#owner.refuse(`a heartbeat of ${bytes.length} bytes`);
    const stamp = viewOf(bytes).getUint16(1);
    if (bytes[0] === PING) return this.#sendStamp(PONG, stamp);
    const count = this.#roundTripsMs.push((Math.floor(this.#clock.now()) - stamp) & STAMP_MASK);
    if (count > RTT_SAMPLES) this.#roundTripsMs.shift();
    if (count === 1) this.#owner.measured();
  }

  #sendStamp(kind: number, stamp: number): void {
    this.sendDatagram(Uint8Array.of(kind, stamp >> 8, stamp));
  }

  get #pingDueMs(): number {
    const everyMs = this.#roundTripsMs.length > 0 ? PING_EVERY_MS : HEARTBEAT_MS;
    return Math.min(this.#sentAtMs + HEARTBEAT_MS, this.#pingedAtMs + everyMs);
  }

  #beat(nowMs = this.#clock.now()): void {
    if (nowMs >= this.#pingDueMs) {
      this.#sendStamp(PING, Math.floor(this.#clock.now()) & STAMP_MASK);
      this.#pingedAtMs = this.#sentAtMs = nowMs;
    }
    if (this.isOpen) this.#wakeAt(Math.min(this.#pingDueMs, this.#deadlineMs));
  }

  #wakeAt(atMs: number): void {
    this.#cancelTimer();
    // A timer may fire a fraction early, which must not set it again for the same moment.
    this.#cancelTimer = this.#clock.setTimer(() => this.#wake(atMs, Math.max(atMs, this.#clock.now())), atMs);
  }

  #wake(dueMs: number, nowMs: number): void {
    if (nowMs - dueMs > FROZEN_MS && !this.#hasThawed) {
      this.#hasThawed = true;
      this.#deadlineMs = Math.max(this.#deadlineMs, nowMs + THAW_MS);
    }
    if (nowMs >= this.#deadlineMs) this.#owner.lost();
    else if (this.isOpen) this.#beat(nowMs);
    else this.#wakeAt(this.#deadlineMs);
  }
}
