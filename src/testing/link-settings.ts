// What a test may say about one player's network.
import { fail } from "../core/errors.ts";

/** Between two players, each number is the larger of their two. So two who lose 5% each lose 5% between them. */
export interface LinkSettings {
  /** The round trip to the edge, before jitter. Default 0. */
  readonly rttMs?: number;
  /** Each message is delayed by up to this much more, each way. Order is kept, as TCP keeps it. */
  readonly jitterMs?: number;
  /** The share of packets lost each way, from 0 to 1. A datagram vanishes, and a stream stalls until it is sent again. */
  readonly loss?: number;
  /** Makes `loss` come in outages of this mean length. With the default, 0, each packet is lost on its own. */
  readonly lossBurstMs?: number;
  /** The share of datagrams that come up to 100 ms late, so that later ones overtake them. */
  readonly reordering?: number;
  /** The share of datagrams that come twice. */
  readonly duplicates?: number;
  /** The round trip to other players. It follows `rttMs` until it is set. */
  readonly peerRttMs?: number;
  /** False for a network that allows no direct link: none opens, and an open one dies silently. */
  readonly direct?: boolean;
  /** Recorded capacity: each number is a millisecond at which 1,500 bytes can pass. A trace repeats when it ends. */
  readonly trace?: { readonly up: readonly number[]; readonly down: readonly number[] };
}

/** One player's network. Its settings are those of `join`, and may be changed at any time. */
export interface Link {
  rttMs: number;
  jitterMs: number;
  loss: number;
  lossBurstMs: number;
  reordering: number;
  duplicates: number;
  peerRttMs: number;
  direct: boolean;
  /** Message payloads delivered so far, over sockets and direct links. */
  readonly bytesDown: number;
  readonly bytesUp: number;
  /** Holds everything for that long and then delivers it at once. By default it stalls both ways. */
  stall(ms: number, direction?: "up" | "down"): void;
  /** Closes the socket and direct links, and loses what was on its way. For `offlineMs` more, new ones fail too. */
  cut(offlineMs?: number): void;
  /** Shows each binary message and datagram as it reaches the client. It returns the function that stops this. */
  tap(listener: (bytes: Uint8Array) => void): () => void;
}

const NAMES = ["rttMs", "jitterMs", "loss", "lossBurstMs", "reordering", "duplicates", "peerRttMs", "direct"] as const;

function refuse(name: string, wanted: string, value: unknown): never {
  return fail(
    "bad_value",
    `${name} must be ${wanted}, not ${typeof value === "string" ? `"${value}"` : String(value)}.`,
  );
}

function checkMs(name: string, value: number): number {
  return Number.isFinite(value) && value >= 0 ? value : refuse(name, "0 or more milliseconds", value);
}

/** For a wait, which may be endless. NaN would put the virtual clock's tasks out of order. */
export function checkDuration(name: string, ms: number): number {
  return typeof ms === "number" && !Number.isNaN(ms) ? ms : refuse(`${name}'s time`, "a number of milliseconds", ms);
}

function checkShare(name: string, value: number): number {
  const isShare = Number.isFinite(value) && value >= 0 && value <= 1;
  return isShare ? value : refuse(name, "a share from 0 to 1, such as 0.05 for 5%", value);
}

/** A link's settings, each checked whenever it is set. */
export class LinkConditions {
  #rttMs = 0;
  #jitterMs = 0;
  #loss = 0;
  #lossBurstMs = 0;
  #reordering = 0;
  #duplicates = 0;
  #peerRttMs: number | null = null;
  #direct = true;

  constructor(settings: LinkSettings) {
    for (const name of NAMES) if (settings[name] !== undefined) Object.assign(this, { [name]: settings[name] });
  }

  get rttMs(): number {
    return this.#rttMs;
  }

  set rttMs(value: number) {
    this.#rttMs = checkMs("rttMs", value);
  }

  get jitterMs(): number {
    return this.#jitterMs;
  }

  set jitterMs(value: number) {
    this.#jitterMs = checkMs("jitterMs", value);
  }

  get loss(): number {
    return this.#loss;
  }

  set loss(value: number) {
    this.#loss = checkShare("loss", value);
  }

  get lossBurstMs(): number {
    return this.#lossBurstMs;
  }

  set lossBurstMs(value: number) {
    this.#lossBurstMs = checkMs("lossBurstMs", value);
  }

  get reordering(): number {
    return this.#reordering;
  }

  set reordering(value: number) {
    this.#reordering = checkShare("reordering", value);
  }

  get duplicates(): number {
    return this.#duplicates;
  }

  set duplicates(value: number) {
    this.#duplicates = checkShare("duplicates", value);
  }

  get peerRttMs(): number {
    return this.#peerRttMs ?? this.#rttMs;
  }

  set peerRttMs(value: number) {
    this.#peerRttMs = checkMs("peerRttMs", value);
  }

  get direct(): boolean {
    return this.#direct;
  }

  set direct(value: boolean) {
    this.#direct = typeof value === "boolean" ? value : refuse("direct", "true or false", value);
  }
}
