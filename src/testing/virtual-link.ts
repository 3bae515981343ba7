import type { Socket, SocketListener } from "../../client/connection/ports.ts";
import { type Link, LinkConditions, type LinkSettings, checkDuration } from "./link-settings.ts";
import type { VirtualClock } from "./virtual-clock.ts";
import type { VirtualObject } from "./virtual-object.ts";
import { Capacity, type Fate, LossProcess, Pipe } from "./virtual-path.ts";
import type { ServerSocket } from "./virtual-socket.ts";

export type Direction = "up" | "down";
type Server = Pick<VirtualObject, "open" | "receive" | "closed">;

const ABNORMAL_CLOSURE = 1006;

/** One page's network. It carries the page's sockets, and VirtualPeerNetwork runs direct links over it. */
export class VirtualLink extends LinkConditions implements Link {
  bytesDown = 0;
  bytesUp = 0;
  readonly random: () => number;
  readonly #clock: VirtualClock;
  readonly #object: Server;
  readonly #capacity: Record<Direction, Capacity | undefined>;
  readonly #stalledUntilMs = { up: 0, down: 0 };
  readonly #up: Pipe;
  readonly #down: Pipe;
  readonly #taps = new Set<(bytes: Uint8Array) => void>();
  /** For each open socket and direct link, the function that breaks it. */
  readonly #breakers = new Set<() => void>();
  #offlineUntilMs = 0;
  #socketsStalledUntilMs = 0;
  #hasVanished = false;

  constructor(clock: VirtualClock, object: Server, random: () => number, settings: LinkSettings) {
    super(settings);
    const { trace } = settings;
    this.random = random;
    this.#clock = clock;
    this.#object = object;
    this.#capacity = { up: trace?.up && new Capacity(trace.up), down: trace?.down && new Capacity(trace.down) };
    this.#up = this.#newPipe("up");
    this.#down = this.#newPipe("down");
  }

  get hasVanished(): boolean {
    return this.#hasVanished;
  }

  get offlineUntilMs(): number {
    return this.#offlineUntilMs;
  }

  stalledUntilMs(direction: Direction): number {
    return this.#stalledUntilMs[direction];
  }

  stall(ms: number, direction?: Direction): void {
    const untilMs = this.#clock.nowMs + checkDuration("stall", ms);
    for (const way of direction === "up" || direction === "down" ? [direction] : (["up", "down"] as const))
      this.#stalledUntilMs[way] = Math.max(this.#stalledUntilMs[way], untilMs);
  }

  /** Keeps the page from the edge for that long. Its direct links go on. */
  stallSockets(ms: number): void {
    this.#socketsStalledUntilMs = Math.max(this.#socketsStalledUntilMs, this.#clock.nowMs + ms);
  }

  cut(offlineMs = 0): void {
    if (this.#hasVanished) return;
    this.#offlineUntilMs = this.#clock.nowMs + checkDuration("cut", offlineMs);
    this.#up.skipLost();
    this.#down.skipLost();
    for (const breaker of Array.from(this.#breakers)) breaker();
  }

  /** From now on the page sends and gets nothing, and nothing closes. What it has already sent still arrives. */
  vanish(): void {
    this.#hasVanished = true;
  }

  tap(listener: (bytes: Uint8Array) => void): () => void {
    this.#taps.add(listener);
    return () => void this.#taps.delete(listener);
  }

  /** Calls back on each `cut`. Returns the function that stops this. */
  onCut(breaker: () => void): () => void {
    this.#breakers.add(breaker);
    return () => void this.#breakers.delete(breaker);
  }

  /** Takes capacity for a packet, and returns when it can pass. */
  departureMs(direction: Direction, bytes: number): number {
    return this.#capacity[direction]?.departure(this.#clock.nowMs, bytes) ?? this.#clock.nowMs;
  }

  /** Counts a payload that was delivered, and shows one that came down to the taps. */
  count(direction: Direction, bytes: Uint8Array): void {
    if (direction === "up") return void (this.bytesUp += bytes.length);
    this.bytesDown += bytes.length;
    for (const tap of this.#taps) tap(bytes);
  }

  connect(listener: SocketListener): Socket {
    let broken = false;
    const fate = (): Fate => (this.#hasVanished ? "block" : broken ? "skip" : "resend");
    const across = (pipe: Pipe, bytes: number, deliver: () => void): void => {
      const isDropped = (): boolean => broken || (this.#hasVanished && pipe === this.#down);
      if (!this.#hasVanished) pipe.send(bytes, () => isDropped() || deliver(), fate);
    };
    const finish = (code: number, reason: string): void => {
      broken = true;
      forget();
      this.#object.closed(far);
      if (!this.#hasVanished) listener.close(code, reason);
    };
    const far: ServerSocket = {
      send: (data) =>
        across(this.#down, data.length, () => {
          if (typeof data !== "string") this.count("down", data);
          listener.message(data);
        }),
      close: (code, reason) => across(this.#down, 0, () => finish(code, reason)),
    };
    const forget = this.onCut(() => finish(ABNORMAL_CLOSURE, ""));
    across(this.#up, 0, () => {
      if (this.#clock.nowMs < this.#offlineUntilMs) return far.close(ABNORMAL_CLOSURE, "");
      across(this.#down, 0, () => listener.open());
      this.#object.open(far);
    });
    return {
      send: (data) =>
        across(this.#up, data.length, () => {
          if (typeof data !== "string") this.count("up", data);
          this.#object.receive(far, data);
        }),
      close: (code = 1000) => across(this.#up, 0, () => finish(code, "")),
    };
  }

  #newPipe(direction: Direction): Pipe {
    const losses = new LossProcess(this.random);
    return new Pipe(this.#clock, {
      rttMs: () => this.rttMs,
      arrivalMs: (bytes) =>
        this.departureMs(direction, bytes) + (this.rttMs / 2 + (this.jitterMs && this.jitterMs * this.random())),
      loses: () => losses.loses(this.#clock.nowMs, this.loss, this.lossBurstMs),
      hidesLoss: () => losses.hidesLoss(this.loss),
      stalledUntilMs: () => Math.max(this.#stalledUntilMs[direction], this.#socketsStalledUntilMs),
    });
  }
}
