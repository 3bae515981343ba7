import type { IceServer } from "../../../src/core/protocol/peer/ice-server.ts";
import type { Clock } from "../../../src/runtime/ports.ts";
import { Attempt, SILENCE_MS } from "./attempt.ts";
import type { Channel, Lane } from "./channel.ts";
import { Allowance, CALL_RATE } from "./limits.ts";
import { Multiplexer, type MultiplexerOwner } from "./multiplexer.ts";
import type { PeerNetwork } from "./ports.ts";
import type { Signal } from "./signals.ts";

/** The pause before a retry doubles between these, so that a player with blocked UDP costs the anchor few messages. */
const FIRST_RETRY_MS = 1000;
const MAX_RETRY_MS = 30_000;
/** The time that a link has to open also doubles, so that a slow network connects in the end. */
const FIRST_OPENING_MS = 5000;
const MAX_OPENING_MS = 15_000;

export interface RemotePeerOwner extends Omit<MultiplexerOwner, "overflowed"> {
  iceServers(): readonly IceServer[];
  nextAttemptNumber(): number;
  readonly signal: (text: string) => void;
  readonly changed: () => void;
}

/** Keeps a link to one wanted peer. The caller tries again when it fails, and the other end waits for that call. */
export class RemotePeer {
  readonly #network: PeerNetwork;
  readonly #clock: Clock;
  readonly #isCaller: boolean;
  readonly #owner: RemotePeerOwner;
  readonly #calls = new Allowance(CALL_RATE);
  #channels: Multiplexer;
  #attempt: Attempt | null = null;
  #heardAtMs = -Infinity;
  #openedAtMs = Infinity;
  #failures = 0;
  #pausedUntilMs: number;
  #cancelRetry = (): void => {};

  /** It makes and takes no call before `pausedUntilMs`. */
  constructor(network: PeerNetwork, clock: Clock, isCaller: boolean, pausedUntilMs: number, owner: RemotePeerOwner) {
    this.#network = network;
    this.#clock = clock;
    this.#isCaller = isCaller;
    this.#pausedUntilMs = pausedUntilMs;
    this.#owner = owner;
    this.#channels = this.#newChannels();
    if (pausedUntilMs > clock.now()) this.#callAt(pausedUntilMs);
    else if (isCaller) this.#begin(owner.nextAttemptNumber());
  }

  /** Null unless the link is open and measured. */
  get rttMs(): number | null {
    return this.#attempt?.rttMs ?? null;
  }

  get heardAtMs(): number {
    return this.#heardAtMs;
  }

  open(lane: Lane, term: number): Channel {
    return this.#channels.open(lane, term);
  }

  signalled(signal: Signal): void {
    const nowMs = this.#clock.now();
    const isNewCall = !this.#isCaller && signal.index === 0 && signal.attempt > (this.#attempt?.number ?? -1);
    if (isNewCall && nowMs >= this.#pausedUntilMs && this.#calls.take(1, nowMs)) {
      const announce = this.#drop(this.#attempt?.isOpen ?? false);
      this.#begin(signal.attempt);
      announce();
    }
    if (signal.attempt === this.#attempt?.number) this.#attempt.signalled(signal);
  }

  /** Closes the link and its channels, and makes and takes no call before that time. */
  pauseUntil(atMs: number): void {
    this.#pausedUntilMs = atMs;
    const announce = this.#drop(true);
    if (atMs < Infinity) this.#callAt(atMs);
    announce();
  }

  close(): void {
    this.pauseUntil(Infinity);
  }

  #begin(number: number): void {
    const owner = this.#owner;
    const isCaller = this.#isCaller;
    const openWithinMs = Math.min(MAX_OPENING_MS, isCaller ? FIRST_OPENING_MS * 2 ** this.#failures : Infinity);
    const plan = { number, isCaller, iceServers: owner.iceServers(), openWithinMs };
    const attempt: Attempt = new Attempt(this.#network, this.#clock, plan, {
      signal: owner.signal,
      opened: () => {
        this.#openedAtMs = this.#clock.now();
        this.#channels.start(attempt);
      },
      measured: owner.changed,
      heard: (nowMs) => void (this.#heardAtMs = nowMs),
      frame: (bytes) => this.#channels.receive(bytes),
      datagram: (bytes) => this.#channels.receiveDatagram(bytes),
      lost: () => this.#retry(attempt.isOpen),
      refuse: owner.refuse,
    });
    this.#attempt = attempt;
  }

  #retry(endsChannels: boolean): void {
    // Only a link that worked for a while resets the back-off, so that one which opens and fails at once slows down too.
    if (this.#heardAtMs - this.#openedAtMs >= SILENCE_MS) this.#failures = 0;
    const announce = this.#drop(endsChannels);
    const pauseMs = Math.min(MAX_RETRY_MS, FIRST_RETRY_MS * 2 ** this.#failures++);
    this.#callAt(Math.max(this.#pausedUntilMs, this.#clock.now() + pauseMs));
    announce();
  }

  #callAt(atMs: number): void {
    if (this.#isCaller)
      this.#cancelRetry = this.#clock.setTimer(() => this.#begin(this.#owner.nextAttemptNumber()), atMs);
  }

  /** Closes the attempt. Returns the function that tells the listeners: call it last, since they may call back in. */
  #drop(endsChannels: boolean): () => void {
    const wasLinked = this.rttMs !== null;
    const channels = this.#channels;
    this.#cancelRetry();
    this.#attempt?.close();
    this.#attempt = null;
    this.#openedAtMs = Infinity;
    if (endsChannels) this.#channels = this.#newChannels();
    return () => {
      if (endsChannels) channels.end();
      if (wasLinked) this.#owner.changed();
    };
  }

  #newChannels(): Multiplexer {
    const channels: Multiplexer = new Multiplexer(this.#clock, this.#isCaller, {
      ...this.#owner,
      overflowed: () => channels === this.#channels && this.#retry(true),
    });
    return channels;
  }
}
