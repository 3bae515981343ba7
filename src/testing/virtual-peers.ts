// Direct links between simulated pages, in place of WebRTC.
import {
  MAX_LINK_DATAGRAM_BYTES,
  MAX_LINK_MESSAGE_BYTES,
  type PeerLink,
  type PeerLinkListener,
  type PeerNetwork,
} from "../../client/peer/links/ports.ts";
import { fail } from "../core/errors.ts";
import { VirtualAssociation } from "./virtual-association.ts";
import type { VirtualClock } from "./virtual-clock.ts";
import type { VirtualLink } from "./virtual-link.ts";

/** ICE, DTLS and SCTP take about three round trips together. */
const HANDSHAKE_LEGS = 6;

export interface PeerPacket {
  readonly to: VirtualLink;
  readonly kind: "message" | "datagram";
  /** As the link carries them, with the channel's header. */
  readonly bytes: Uint8Array;
}

/** Returns what to send in the packet's place: other bytes, several packets, or none (`[]`). Nothing leaves it as it is. */
export type Interceptor = (packet: PeerPacket) => Uint8Array | readonly Uint8Array[] | void;

/** What the ends of all links share. */
interface Medium {
  readonly clock: VirtualClock;
  /** The ends that have signalled and are not yet connected, by the id in their signals. */
  readonly unconnected: Map<number, VirtualEnd>;
  readonly isPartitioned: (a: VirtualLink, b: VirtualLink) => boolean;
  intercept(from: VirtualLink, packet: PeerPacket): readonly Uint8Array[];
}

class VirtualEnd implements PeerLink {
  readonly #medium: Medium;
  readonly #id: number;
  readonly #page: VirtualLink;
  readonly #isCaller: boolean;
  readonly #listener: PeerLinkListener;
  readonly #forgetCut: () => void;
  #state: "opening" | "open" | "closed" = "opening";
  /** The id in the other end's signal. */
  #farId: number | null = null;
  #route: { readonly far: VirtualEnd; readonly association: VirtualAssociation } | null = null;
  /** Set on both ends when the link dies. Even what is on its way is lost. */
  #isSevered = false;

  constructor(medium: Medium, id: number, page: VirtualLink, isCaller: boolean, listener: PeerLinkListener) {
    this.#medium = medium;
    this.#id = id;
    this.#page = page;
    this.#isCaller = isCaller;
    this.#listener = listener;
    this.#forgetCut = page.onCut(() => this.#cut());
    medium.unconnected.set(id, this);
    if (isCaller) this.#signalSoon(`offer ${id}`);
  }

  get bufferedBytes(): number {
    return this.#route?.association.bufferedBytes ?? 0;
  }

  signal(text: string): void {
    if (!this.#isListening) return;
    const [, kind, id] = /^(offer|answer) (\d{1,15})$/.exec(text) ?? [];
    if (this.#farId !== null || kind !== (this.#isCaller ? "answer" : "offer")) {
      this.close();
      return this.#listener.refused("a signal that is not the offer or answer that was due");
    }
    this.#farId = Number(id);
    if (!this.#isCaller) return this.#signalSoon(`answer ${this.#id}`);
    const far = this.#medium.unconnected.get(this.#farId);
    if (!far || far.#farId !== this.#id) return;
    this.#connect(far);
    far.#connect(this);
    this.#shakeHands(HANDSHAKE_LEGS);
  }

  send(bytes: Uint8Array): void {
    this.#transmit("message", bytes, MAX_LINK_MESSAGE_BYTES);
  }

  sendDatagram(bytes: Uint8Array): void {
    this.#transmit("datagram", bytes, MAX_LINK_DATAGRAM_BYTES);
  }

  close(): void {
    if (this.#state === "closed") return;
    this.#shut();
    const route = this.#route;
    route?.association.send(0, () => this.#reaches(route.far) && route.far.#fail());
  }

  get #isListening(): boolean {
    return this.#state !== "closed" && !this.#page.hasVanished;
  }

  #signalSoon(text: string): void {
    const { clock } = this.#medium;
    clock.at(clock.nowMs, () => this.#isListening && this.#listener.signal(text));
  }

  #connect(far: VirtualEnd): void {
    const { clock, unconnected, isPartitioned } = this.#medium;
    const [from, to] = [this.#page, far.#page];
    const isOffline = (): boolean => clock.nowMs < Math.max(from.offlineUntilMs, to.offlineUntilMs);
    const association = new VirtualAssociation(clock, from, to, {
      isBlocked: () => !this.#reaches(far) || isOffline() || isPartitioned(from, to),
      isDead: () => !this.#reaches(far) || from.hasVanished,
    });
    unconnected.delete(this.#id);
    this.#route = { far, association };
  }

  /** Whether the other end can still hear this one. It severs a link that either page's network no longer allows. */
  #reaches(far: VirtualEnd): boolean {
    if (!this.#page.direct || !far.#page.direct) this.#isSevered = far.#isSevered = true;
    return !this.#isSevered && far.#isListening;
  }

  /** Sends one leg of the handshake. Each end opens when the last leg that it is sent arrives. */
  #shakeHands(legsLeft: number): void {
    const { far, association } = this.#route!;
    association.send(0, () => {
      if (!this.#reaches(far)) return;
      if (legsLeft > 1) far.#shakeHands(legsLeft - 1);
      if (legsLeft > 2) return;
      far.#state = "open";
      far.#listener.opened();
    });
  }

  #transmit(kind: PeerPacket["kind"], given: Uint8Array, maxBytes: number): void {
    if (given.length > maxBytes) fail("bad_value", `A link's ${kind} may have ${maxBytes} bytes, not ${given.length}.`);
    if (this.#state !== "open" || this.#page.hasVanished) return;
    const { far, association } = this.#route!;
    for (const bytes of this.#medium.intercept(this.#page, { to: far.#page, kind, bytes: given.slice() })) {
      association[kind === "message" ? "send" : "sendDatagram"](bytes.length, () => {
        if (!this.#reaches(far) || far.#state !== "open") return;
        this.#page.count("up", bytes);
        far.#page.count("down", bytes);
        far.#listener[kind](bytes.slice());
      });
    }
  }

  /** This end fails at once. The other end learns of it only when this page is back on the network. */
  #cut(): void {
    const far = this.#route?.far;
    if (far && this.#reaches(far)) {
      this.#isSevered = far.#isSevered = true;
      const oneWayMs = Math.max(this.#page.peerRttMs, far.#page.peerRttMs) / 2;
      this.#medium.clock.at(this.#page.offlineUntilMs + oneWayMs, () => this.#page.hasVanished || far.#fail());
    }
    this.#fail();
  }

  #fail(): void {
    if (!this.#isListening) return;
    this.#shut();
    this.#listener.closed();
  }

  #shut(): void {
    this.#state = "closed";
    this.#forgetCut();
    this.#medium.unconnected.delete(this.#id);
  }
}

/** The network between simulated pages. Two ends find each other only through the signals that they exchange. */
export class VirtualPeerNetwork {
  readonly #medium: Medium;
  readonly #interceptors = new Set<{ readonly from: VirtualLink; readonly alter: Interceptor }>();
  #partitions: { readonly pair: readonly VirtualLink[]; readonly untilMs: number }[] = [];
  #ends = 0;

  constructor(clock: VirtualClock) {
    this.#medium = {
      clock,
      unconnected: new Map(),
      isPartitioned: (a, b) =>
        this.#partitions.some(({ pair, untilMs }) => clock.nowMs < untilMs && pair.includes(a) && pair.includes(b)),
      intercept: (sender, packet) => {
        let packets = [packet.bytes];
        for (const { from, alter } of this.#interceptors)
          if (from === sender) packets = packets.flatMap((bytes) => alter({ ...packet, bytes }) ?? bytes);
        return packets;
      },
    };
  }

  networkOf(link: VirtualLink): PeerNetwork {
    return { link: (isCaller, _, listener) => new VirtualEnd(this.#medium, ++this.#ends, link, isCaller, listener) };
  }

  /** Loses every packet between two pages for that long, both ways. They still reach the edge and other pages. */
  partition(a: VirtualLink, b: VirtualLink, ms: number): void {
    if (!(ms >= 0)) fail("bad_value", `partition needs a number of milliseconds, not ${ms}.`);
    const { nowMs } = this.#medium.clock;
    const lasting = this.#partitions.filter(({ untilMs }) => untilMs > nowMs);
    this.#partitions = [...lasting, { pair: [a, b], untilMs: nowMs + ms }];
  }

  /** Shows each packet that a page sends to another, and lets a test alter it. Returns the function that stops this. */
  intercept(from: VirtualLink, alter: Interceptor): () => void {
    const interceptor = { from, alter };
    this.#interceptors.add(interceptor);
    return () => void this.#interceptors.delete(interceptor);
  }
}
