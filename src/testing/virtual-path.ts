// One direction of a simulated network: when packets arrive, which are lost, and how a stream recovers.
import { fail } from "../core/errors.ts";
import type { VirtualClock } from "./virtual-clock.ts";

const TRACE_SLOT_BYTES = 1500;
/** WebSocket, TLS, TCP and IP headers take capacity too. */
const HEADER_BYTES = 80;
/** A longer message is several packets, and each can be lost. */
const SEGMENT_BYTES = 1400;
/** A busy stream learns of a loss when the next packet is acknowledged. This is that packet's distance at 30 Hz. */
const NEXT_PACKET_MS = 33;
/** A quiet stream learns of it from a timer. This is Linux's least, beyond the round trip. */
const RESEND_TIMER_MS = 200;
/** A packet that is lost more often than this in a row waits for the timer, which doubles each time. */
const FAST_RESENDS = 2;
const MAX_RESEND_TIMER_MS = 3200;

export interface Path {
  rttMs(): number;
  /** When a packet that leaves now would arrive. */
  arrivalMs(bytes: number): number;
  /** Whether a packet that leaves now is lost. */
  loses(): boolean;
  /** Whether one of the packets that would reveal a loss is lost too. */
  hidesLoss(): boolean;
  stalledUntilMs(): number;
}

/** When a recorded link could have carried each message. */
export class Capacity {
  readonly #slots: readonly number[];
  #next = 0;
  #spareBytes = TRACE_SLOT_BYTES;

  constructor(slots: readonly number[]) {
    if (!(slots.at(-1)! > 0) || slots.some((ms, index) => !(ms >= (slots[index - 1] ?? 0)))) {
      fail("bad_value", "A trace is a list of rising milliseconds, one for each 1,500 bytes that can pass.");
    }
    this.#slots = slots;
  }

  departure(nowMs: number, bytes: number): number {
    const slots = this.#slots;
    const slotMs = (): number =>
      Math.floor(this.#next / slots.length) * slots.at(-1)! + slots[this.#next % slots.length]!;
    for (; slotMs() < nowMs; this.#next++) this.#spareBytes = TRACE_SLOT_BYTES;
    for (this.#spareBytes -= bytes + HEADER_BYTES; this.#spareBytes < 0; this.#next++)
      this.#spareBytes += TRACE_SLOT_BYTES;
    return slotMs();
  }
}

/** Gilbert's model of loss: the path is either good or losing everything, and stays so for a random time. */
export class LossProcess {
  readonly #random: () => number;
  #wasLost = false;
  #atMs = -Infinity;

  constructor(random: () => number) {
    this.#random = random;
  }

  /** With no loss it draws no random number, so that loss changes nothing in a run that has none. */
  loses(nowMs: number, loss: number, burstMs: number): boolean {
    if (loss === 0 || loss === 1) return loss === 1;
    const memory = burstMs && Math.exp((this.#atMs - nowMs) / (burstMs * (1 - loss)));
    this.#atMs = nowMs;
    return (this.#wasLost = this.#random() < loss + (Number(this.#wasLost) - loss) * memory);
  }

  /** A loss is revealed by a later packet and its acknowledgement, and either can be lost. */
  hidesLoss(loss: number): boolean {
    return loss > 0 && this.#random() >= (1 - loss) ** 2;
  }
}

interface Parcel {
  /** Infinity while a part of it waits to be sent again. */
  atMs: number;
  readonly deliver: () => void;
}

/** What becomes of a lost packet: it is sent again, or is passed over, or blocks its stream for good. */
export type Fate = "resend" | "skip" | "block";

/** Delivers in order. A lost packet holds up everything behind it until it has been sent again. */
export class Pipe {
  readonly #clock: VirtualClock;
  readonly #path: Path;
  readonly #queue: Parcel[] = [];
  #sentAtMs = -Infinity;

  constructor(clock: VirtualClock, path: Path) {
    this.#clock = clock;
    this.#path = path;
  }

  /** Returns whether a packet of it was lost at the first try. */
  send(bytes: number, deliver: () => void, fate: () => Fate): boolean {
    const path = this.#path;
    const parcel: Parcel = { atMs: Infinity, deliver };
    const arrive = (atMs: number): void => {
      parcel.atMs = atMs;
      if (this.#queue[0] === parcel) this.#scheduleNext();
    };
    const transmit = (packets: number, tries: number): boolean => {
      const atMs = path.arrivalMs(Math.min(bytes, packets * SEGMENT_BYTES));
      let lost = 0;
      for (let packet = 0; packet < packets; packet++) if (path.loses()) lost++;
      if (lost === 0) arrive(atMs);
      else this.#clock.at(this.#clock.nowMs + this.#recoveryMs(tries), () => recover(lost, tries + 1));
      return lost > 0;
    };
    const recover = (packets: number, tries: number): void => {
      if (fate() === "resend") transmit(packets, tries);
      else if (fate() === "skip") arrive(this.#clock.nowMs);
    };
    this.#queue.push(parcel);
    const wasLost = transmit(Math.ceil(bytes / SEGMENT_BYTES) || 1, 0);
    this.#sentAtMs = this.#clock.nowMs;
    return wasLost;
  }

  /** Delivers at that time or later, behind what is on its way, with no loss. */
  carry(atMs: number, deliver: () => void): void {
    if (this.#queue.push({ atMs, deliver }) === 1) this.#scheduleNext();
  }

  /** Stops waiting for lost packets, because the connections that sent them are gone. */
  skipLost(): void {
    const wasBlocked = this.#queue[0]?.atMs === Infinity;
    const kept = this.#queue.splice(0).filter(({ atMs }) => atMs < Infinity);
    for (const parcel of kept) this.#queue.push(parcel);
    if (wasBlocked) this.#scheduleNext();
  }

  /** How long after a lost packet left it is sent again. */
  #recoveryMs(tries: number): number {
    const path = this.#path;
    const isBusy = this.#clock.nowMs - this.#sentAtMs < RESEND_TIMER_MS;
    if (isBusy && tries < FAST_RESENDS) return path.rttMs() + NEXT_PACKET_MS * (path.hidesLoss() ? 2 : 1);
    return path.rttMs() + Math.min(MAX_RESEND_TIMER_MS, RESEND_TIMER_MS * 2 ** Math.max(0, tries - FAST_RESENDS));
  }

  #scheduleNext(): void {
    const atMs = this.#queue[0]?.atMs ?? Infinity;
    if (atMs < Infinity) this.#clock.at(atMs, () => this.#deliverNext());
  }

  #deliverNext(): void {
    const stalledUntilMs = this.#path.stalledUntilMs();
    if (this.#clock.nowMs < stalledUntilMs) return void this.#clock.at(stalledUntilMs, () => this.#deliverNext());
    const { deliver } = this.#queue.shift()!;
    this.#scheduleNext();
    deliver();
  }
}
