import { fail } from "../../../src/core/errors.ts";
import type { IceServer } from "../../../src/core/protocol/peer/ice-server.ts";
import type { Clock } from "../../../src/runtime/ports.ts";
import { type Channel, LANES, type Lane } from "./channel.ts";
import { stillbornChannel } from "./multiplexer.ts";
import type { PeerNetwork } from "./ports.ts";
import { RemotePeer } from "./remote-peer.ts";
import { EarlySignals, decodeSignal } from "./signals.ts";

/** How long a peer that broke a rule stays unlinked: longer than most matches have left. */
export const REFUSAL_MS = 300_000;
/** Peers that are no longer wanted, but whose last word is remembered. It is more than a match has seats. */
const MAX_FORMER_PEERS = 256;

export interface PeerLinksListener {
  /** The owner sends it through the anchor. It has at most 8 KB, and may be lost. */
  signal(to: number, text: string): void;
  /** `linked` gained or lost a peer. */
  changed(): void;
  /** The other end opened a channel. The owner may call `listen` later. */
  accepted(from: number, lane: Lane, term: number, channel: Channel): void;
  /** The peer broke a rule. `problem` names what it sent, such as "a packet of 0 bytes". */
  refused(from: number, problem: string): void;
  /** Gets what any listener throws. */
  reportError(error: unknown): void;
}

/** Keeps a direct link to each wanted peer, and gives channels over them. The lower id calls. */
export class PeerLinks {
  readonly #network: PeerNetwork;
  readonly #clock: Clock;
  readonly #listener: PeerLinksListener;
  readonly #peers = new Map<number, RemotePeer>();
  readonly #early = new EarlySignals();
  readonly #refusedUntilMs = new Map<number, number>();
  readonly #formerHeardAtMs = new Map<number, number>();
  #self = 0;
  #iceServers: readonly IceServer[] = [];
  #attemptNumber = 0;
  #isClosed = false;

  constructor(network: PeerNetwork, clock: Clock, listener: PeerLinksListener) {
    this.#network = network;
    this.#clock = clock;
    this.#listener = listener;
  }

  /** The open links, by rising id. A link is listed once its round trip is known, just after its channels start. */
  get linked(): readonly { peer: number; rttMs: number }[] {
    const linked = [...this.#peers].flatMap(([peer, { rttMs }]) => (rttMs === null ? [] : [{ peer, rttMs }]));
    linked.sort((a, b) => a.peer - b.peer);
    return linked;
  }

  /** When anything last came from that peer over a link, or -Infinity. */
  heardAtMs(peer: number): number {
    return Math.max(this.#peers.get(peer)?.heardAtMs ?? -Infinity, this.#formerHeardAtMs.get(peer) ?? -Infinity);
  }

  /** Opens the missing links, and closes the others after what was sent. A new `self` starts every link again. */
  want(self: number, peers: readonly number[], iceServers: readonly IceServer[]): void {
    if (this.#isClosed) return;
    const unwanted = [...this.#peers].filter(([peer]) => self !== this.#self || !peers.includes(peer));
    this.#self = self;
    this.#iceServers = iceServers;
    for (const [peer] of unwanted) this.#forget(peer);
    const added = [...new Set(peers)].filter((peer) => peer !== self && !this.#peers.has(peer));
    for (const peer of added) this.#peers.set(peer, this.#newPeer(peer));
    // Listeners run from here on, and may call back in.
    for (const [, remote] of unwanted) remote.close();
    for (const peer of added)
      for (const signal of this.#early.take(peer, this.#clock.now())) this.#peers.get(peer)?.signalled(signal);
  }

  /** Takes a signal that the anchor passed on. It is untrusted. */
  signalled(from: number, text: string): void {
    if (this.#isClosed || this.#isRefused(from)) return;
    const signal = decodeSignal(text);
    const remote = this.#peers.get(from);
    if (!signal) this.#refuse(from, "a signal that is malformed or too large");
    else if (remote) remote.signalled(signal);
    else this.#early.add(from, signal, this.#clock.now());
  }

  /** The channel waits up to 10 s for its link to open. It closes if the link is lost, or is not wanted. */
  open(to: number, lane: Lane, term: number): Channel {
    if (!LANES.includes(lane) || !Number.isSafeInteger(term) || term < 0)
      fail("bad_value", `A channel needs a lane and a whole term of 0 or more, not ${lane} and ${term}.`);
    const remote = this.#isRefused(to) ? undefined : this.#peers.get(to);
    return remote?.open(lane, term) ?? stillbornChannel(this.#clock, this.#guard);
  }

  /** Closes every link after what was sent. Channels hear that they closed, and the listener hears nothing more. */
  close(): void {
    this.#isClosed = true;
    const peers = [...this.#peers];
    for (const [peer] of peers) this.#forget(peer);
    for (const [, remote] of peers) remote.close();
  }

  #newPeer(peer: number): RemotePeer {
    const pausedUntilMs = this.#refusedUntilMs.get(peer) ?? -Infinity;
    return new RemotePeer(this.#network, this.#clock, this.#self < peer, pausedUntilMs, {
      iceServers: () => this.#iceServers,
      // It follows the clock, so that a reloaded page's attempts are newer than those that it made before.
      nextAttemptNumber: () => (this.#attemptNumber = Math.max(this.#attemptNumber + 1, Math.floor(this.#clock.now()))),
      signal: (text) => this.#tell((listener) => listener.signal(peer, text)),
      changed: () => this.#tell((listener) => listener.changed()),
      accepted: (lane, term, channel) => this.#tell((listener) => listener.accepted(peer, lane, term, channel)),
      refuse: (problem) => this.#refuse(peer, problem),
      guard: this.#guard,
    });
  }

  #forget(peer: number): void {
    remember(this.#formerHeardAtMs, peer, this.heardAtMs(peer));
    this.#peers.delete(peer);
  }

  #isRefused(peer: number): boolean {
    return this.#clock.now() < (this.#refusedUntilMs.get(peer) ?? -Infinity);
  }

  #refuse(peer: number, problem: string): void {
    if (this.#isRefused(peer)) return;
    const untilMs = this.#clock.now() + REFUSAL_MS;
    remember(this.#refusedUntilMs, peer, untilMs);
    this.#peers.get(peer)?.pauseUntil(untilMs);
    this.#tell((listener) => listener.refused(peer, problem));
  }

  #tell(call: (listener: PeerLinksListener) => void): void {
    if (!this.#isClosed) this.#guard(() => call(this.#listener));
  }

  readonly #guard = (call: () => void): void => {
    try {
      call();
    } catch (error) {
      this.#listener.reportError(error);
    }
  };
}

/** Sets a peer's time, and forgets the oldest entry of a full map. */
function remember(times: Map<number, number>, peer: number, atMs: number): void {
  times.delete(peer);
  times.set(peer, atMs);
  if (times.size > MAX_FORMER_PEERS) times.delete(times.keys().next().value!);
}
