// Virtual pages whose PeerLinks are linked through a pretend anchor.
import type { Channel, Lane } from "../../client/peer/links/channel.ts";
import { PeerLinks } from "../../client/peer/links/peer-links.ts";
import { Stream } from "../../src/core/math/random.ts";
import type { Clock } from "../../src/runtime/ports.ts";
import type { LinkSettings } from "../../src/testing/link-settings.ts";
import { VirtualClock } from "../../src/testing/virtual-clock.ts";
import { VirtualLink } from "../../src/testing/virtual-link.ts";
import { VirtualPeerNetwork } from "../../src/testing/virtual-peers.ts";

export interface Accepted {
  from: number;
  lane: Lane;
  term: number;
  channel: Channel;
}

const NO_SERVER = { open() {}, receive() {}, closed() {} };

export class RigPage {
  readonly id: number;
  readonly link: VirtualLink;
  readonly clock: Clock;
  readonly links: PeerLinks;
  readonly accepted: Accepted[] = [];
  readonly refused: { from: number; problem: string }[] = [];
  changes = 0;
  /** Set these to hear of each as it happens. */
  onAccepted: (accepted: Accepted) => void = () => {};
  onChanged: () => void = () => {};
  /** The page's timers wait until then. */
  frozenUntilMs = 0;

  constructor(rig: Rig, id: number, settings: LinkSettings) {
    const random = new Stream([rig.seed, id]);
    const time = rig.clock;
    this.id = id;
    this.link = new VirtualLink(time, NO_SERVER, () => random.fraction(), settings);
    this.clock = {
      now: () => time.nowMs,
      setTimer: (callback, atMs) => {
        const fire = () =>
          time.nowMs < this.frozenUntilMs ? (cancel = time.at(this.frozenUntilMs, fire)) : callback();
        let cancel = time.at(atMs, fire);
        return () => cancel();
      },
    };
    this.links = new PeerLinks(rig.network.networkOf(this.link), this.clock, {
      reportError: (error) =>
        this.clock.setTimer(() => {
          throw error;
        }, this.clock.now()),
      signal: (to, text) => rig.relay(id, to, text),
      changed: () => {
        this.changes++;
        this.onChanged();
      },
      accepted: (from, lane, term, channel) => {
        this.accepted.push({ from, lane, term, channel });
        this.onAccepted({ from, lane, term, channel });
      },
      refused: (from, problem) => void this.refused.push({ from, problem }),
    });
  }
}

export class Rig {
  readonly clock: VirtualClock;
  readonly network: VirtualPeerNetwork;
  readonly seed: number;
  /** Their ids count from 1. */
  readonly pages: RigPage[];
  /** Every signal that the anchor was given. */
  readonly signals: { from: number; to: number; text: string; atMs: number }[] = [];
  isAnchorUp = true;

  /** Give one setting for all the pages, or one for each. */
  constructor(count: number, settings: LinkSettings | LinkSettings[] = {}, seed = 1, clock = new VirtualClock()) {
    this.clock = clock;
    this.network = new VirtualPeerNetwork(clock);
    this.seed = seed;
    this.pages = Array.from(
      { length: count },
      (_, index) => new RigPage(this, index + 1, Array.isArray(settings) ? (settings[index] ?? {}) : settings),
    );
  }

  relay(from: number, to: number, text: string): void {
    const [sender, receiver] = [this.pages[from - 1], this.pages[to - 1]];
    this.signals.push({ from, to, text, atMs: this.clock.nowMs });
    if (!this.isAnchorUp || !sender || !receiver) return;
    const atMs = this.clock.nowMs + (sender.link.rttMs + receiver.link.rttMs) / 2;
    this.clock.at(atMs, () => receiver.links.signalled(from, text));
  }

  /** Has every page want every other. */
  wantAll(): void {
    const ids = this.pages.map(({ id }) => id);
    for (const { id, links } of this.pages) links.want(id, ids, []);
  }

  /** Runs that long, or until `done` says so. */
  run(ms: number, done: () => boolean = () => false): Promise<void> {
    return this.clock.runUntil(this.clock.nowMs + ms, done);
  }
}

/** A rig in which every page is linked to every other. */
export async function linkedRig(count: number, settings: LinkSettings | LinkSettings[] = {}, seed = 1): Promise<Rig> {
  const rig = new Rig(count, settings, seed);
  const isLinked = () => rig.pages.every(({ links }) => links.linked.length === count - 1);
  rig.wantAll();
  await rig.run(60_000, isLinked);
  if (!isLinked()) throw new Error("The rig's pages did not link in a minute.");
  return rig;
}

/** Listens to a channel, and keeps what it hears. */
export function record(channel: Channel) {
  const heard = { messages: [] as Uint8Array[], datagrams: [] as Uint8Array[], closes: 0 };
  channel.listen({
    message: (bytes) => void heard.messages.push(bytes),
    datagram: (bytes) => void heard.datagrams.push(bytes),
    closed: () => heard.closes++,
  });
  return heard;
}
