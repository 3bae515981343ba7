import type { Socket, SocketListener } from "../../client/connection/ports.ts";
import { fail } from "../core/errors.ts";
import type { VirtualClock } from "./virtual-clock.ts";
import type { ServerSocket, VirtualObject } from "./virtual-object.ts";

export interface LinkSettings {
  /** The round trip before jitter. Default 0. */
  readonly rttMs?: number;
  /** Each message is delayed by up to this much more, each way. Order is kept, as TCP keeps it. */
  readonly jitterMs?: number;
  /** Recorded capacity: each number is a millisecond at which 1,500 bytes can pass. A trace repeats when it ends. */
  readonly trace?: { readonly up: readonly number[]; readonly down: readonly number[] };
}

/** One player's network. */
export interface Link {
  /** Both may be changed at any time. */
  rttMs: number;
  jitterMs: number;
  /** Message payloads delivered so far. */
  readonly bytesDown: number;
  readonly bytesUp: number;
  /** Holds everything for that long and then delivers it at once. By default it stalls both ways. */
  stall(ms: number, direction?: "up" | "down"): void;
  /** Closes the socket and loses what was on its way. For `offlineMs` more, new sockets fail too. */
  cut(offlineMs?: number): void;
  /** Shows each binary message as it reaches the client. It returns the function that stops this. */
  tap(listener: (bytes: Uint8Array) => void): () => void;
}

const TRACE_SLOT_BYTES = 1500;
/** WebSocket, TLS, TCP and IP headers take capacity too. */
const HEADER_BYTES = 80;
const ABNORMAL_CLOSURE = 1006;

/** When a recorded link could have carried each message. */
class Capacity {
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

/** One direction of a link. Nothing is lost or reordered; it can only be late. */
class Pipe {
  stalledUntilMs = 0;
  readonly #clock: VirtualClock;
  readonly #delayMs: () => number;
  readonly #capacity: Capacity | undefined;
  readonly #queue: { readonly atMs: number; readonly deliver: () => void }[] = [];

  constructor(clock: VirtualClock, delayMs: () => number, trace: readonly number[] | undefined) {
    this.#clock = clock;
    this.#delayMs = delayMs;
    this.#capacity = trace && new Capacity(trace);
  }

  send(bytes: number, deliver: () => void): void {
    const { nowMs } = this.#clock;
    const atMs = (this.#capacity?.departure(nowMs, bytes) ?? nowMs) + this.#delayMs();
    if (this.#queue.push({ atMs, deliver }) === 1) this.#clock.at(atMs, () => this.#deliverNext());
  }

  #deliverNext(): void {
    if (this.#clock.nowMs < this.stalledUntilMs)
      return void this.#clock.at(this.stalledUntilMs, () => this.#deliverNext());
    const { deliver } = this.#queue.shift()!;
    if (this.#queue[0]) this.#clock.at(this.#queue[0].atMs, () => this.#deliverNext());
    deliver();
  }
}

export class VirtualLink implements Link {
  rttMs: number;
  jitterMs: number;
  bytesDown = 0;
  bytesUp = 0;
  readonly #clock: VirtualClock;
  readonly #object: VirtualObject;
  readonly #up: Pipe;
  readonly #down: Pipe;
  readonly #taps = new Set<(bytes: Uint8Array) => void>();
  /** For each open socket, the function that breaks it. */
  readonly #breakers = new Set<() => void>();
  #offlineUntilMs = 0;

  constructor(
    clock: VirtualClock,
    object: VirtualObject,
    random: () => number,
    { rttMs = 0, jitterMs = 0, trace }: LinkSettings,
  ) {
    if (!(rttMs >= 0 && jitterMs >= 0)) fail("bad_value", "rttMs and jitterMs must be 0 or more.");
    this.rttMs = rttMs;
    this.jitterMs = jitterMs;
    this.#clock = clock;
    this.#object = object;
    const delayMs = (): number => this.rttMs / 2 + (this.jitterMs && this.jitterMs * random());
    this.#up = new Pipe(clock, delayMs, trace?.up);
    this.#down = new Pipe(clock, delayMs, trace?.down);
  }

  stall(ms: number, direction?: "up" | "down"): void {
    const pipes = direction === "up" ? [this.#up] : direction === "down" ? [this.#down] : [this.#up, this.#down];
    for (const pipe of pipes) pipe.stalledUntilMs = Math.max(pipe.stalledUntilMs, this.#clock.nowMs + ms);
  }

  cut(offlineMs = 0): void {
    this.#offlineUntilMs = this.#clock.nowMs + offlineMs;
    for (const breakSocket of Array.from(this.#breakers)) breakSocket();
  }

  tap(listener: (bytes: Uint8Array) => void): () => void {
    this.#taps.add(listener);
    return () => void this.#taps.delete(listener);
  }

  connect(listener: SocketListener): Socket {
    let broken = false;
    const across = (pipe: Pipe, bytes: number, deliver: () => void): void =>
      pipe.send(bytes, () => broken || deliver());
    const finish = (code: number, reason: string): void => {
      broken = true;
      this.#breakers.delete(breakSocket);
      this.#object.closed(far);
      listener.close(code, reason);
    };
    const breakSocket = (): void => finish(ABNORMAL_CLOSURE, "");
    const far: ServerSocket = {
      send: (data) =>
        across(this.#down, data.length, () => {
          if (typeof data !== "string") {
            this.bytesDown += data.length;
            for (const tap of this.#taps) tap(data);
          }
          listener.message(data);
        }),
      close: (code, reason) => across(this.#down, 0, () => finish(code, reason)),
    };
    this.#breakers.add(breakSocket);
    across(this.#up, 0, () => {
      if (this.#clock.nowMs < this.#offlineUntilMs) return far.close(ABNORMAL_CLOSURE, "");
      across(this.#down, 0, () => listener.open());
      this.#object.open(far);
    });
    return {
      send: (data) =>
        across(this.#up, data.length, () => {
          if (typeof data !== "string") this.bytesUp += data.length;
          this.#object.receive(far, data);
        }),
      close: (code = 1000) => across(this.#up, 0, () => finish(code, "")),
    };
  }
}
