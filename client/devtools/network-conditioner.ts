// A worse network for one page's match: added latency, loss, stalls and outages, on its socket and its direct links.
// A stream, like TCP, loses nothing and keeps the order. Only datagrams are lost.
import type { Environment, Socket, SocketListener } from "../connection/ports.ts";
import type { DirectPlay } from "../session/direct-play.ts";
import type { Session } from "../session/session.ts";
import { DelayLine } from "./delay-line.ts";

/** What a browser reports for a connection that broke. */
const ABNORMAL_CLOSE = 1006;
/** A busy stream learns of a loss when the next packet is acknowledged. This is that packet's distance at 30 Hz. */
const NEXT_PACKET_MS = 33;
/** A quiet stream learns of it from a timer. This is Linux's least, beyond the round trip. */
const RESEND_TIMER_MS = 200;
/** Bounds the stall that one message can cause, and so the backlog. */
const MAX_RESENDS = 4;
/** How often a muted link looks whether the match has moved. */
const MUTE_CHECK_MS = 10;

type End<Name extends string> = Record<NoInfer<Name>, (...args: never[]) => void>;

export class NetworkConditioner {
  readonly #session: Session;
  readonly #environment: Environment;
  readonly #direct: DirectPlay | undefined;
  #latencyMs = 0;
  #loss = 0;
  /** The real network's round trip. It is not measured under loss, whose stalls would then lengthen themselves. */
  #realRttMs = 0;
  #stalledUntilMs = -Infinity;
  #offlineUntilMs = -Infinity;
  /** Direct links carry nothing until then. With a term, they come back as soon as that term is over. */
  #mute: { readonly untilMs: number; readonly term?: number } = { untilMs: -Infinity };
  #breakSocket = (): void => {};

  constructor(session: Session, direct: DirectPlay | undefined) {
    const { environment, link } = session;
    const connect = environment.connect.bind(environment);
    this.#session = session;
    this.#environment = environment;
    this.#direct = direct;
    environment.connect = (listener) =>
      environment.now() < this.#offlineUntilMs
        ? { send() {}, close: environment.setTimer(() => listener.close(ABNORMAL_CLOSE, ""), 0) }
        : this.#interpose(connect(listener), listener);
    if (link.state.socket) this.#interpose(link.state.socket, link.state.listener);
    direct?.tapLinks((sender, receiver) => {
      const heldUntilMs = (): number =>
        Math.max(this.#stalledUntilMs, this.#isMuted ? environment.now() + MUTE_CHECK_MS : -Infinity);
      this.#delayStream(sender, ["send", "close"], heldUntilMs);
      this.#delayStream(receiver, ["message", "closed"], heldUntilMs);
      this.#delayDatagrams(sender, "sendDatagram");
      this.#delayDatagrams(receiver, "datagram");
    });
  }

  /** Adds this much to the round trip, half in each direction. */
  latency(addedMs: number): void {
    this.#latencyMs = addedMs;
  }

  /** Loses this share of packets in each direction. A datagram vanishes, and a stream stalls until it is sent again. */
  loss(share: number): void {
    if (this.#loss === 0) this.#realRttMs = Math.max(0, this.#session.netcode.rttMs - this.#latencyMs);
    this.#loss = share;
  }

  /**
   * Holds everything in both directions, and then delivers it at once.
   * A stall cannot be extended, which bounds the backlog.
   */
  stall(durationMs: number): void {
    const nowMs = this.#environment.now();
    if (nowMs >= this.#stalledUntilMs) this.#stalledUntilMs = nowMs + durationMs;
  }

  /** Drops the socket, and fails each new one for a while. Direct links carry nothing meanwhile. */
  disconnect(durationMs: number): void {
    this.#offlineUntilMs = this.#environment.now() + durationMs;
    this.#mute = { untilMs: this.#offlineUntilMs };
    if (this.#session.link.state.name === "up") this.#breakSocket();
  }

  /**
   * Makes the authority seem to vanish, for at most this long. Its own page goes silent to everyone. Another page can
   * only stop hearing it, and then does what it always does: a standby claims the match, and the others report it lost.
   */
  vanish(durationMs: number): void {
    const direct = this.#direct;
    if (!direct || this.#session.topology?.kind !== "player" || this.#isMuted) return;
    const [term, untilMs] = [direct.term(), this.#environment.now() + durationMs];
    if (direct.duty() !== "authority") return void (this.#mute = { untilMs, term });
    this.#mute = { untilMs };
    this.#stalledUntilMs = Math.max(this.#stalledUntilMs, untilMs);
    // Nobody misses a lone player, who would otherwise still be the authority.
    this.#environment.setTimer(() => direct.term() === term && direct.endAuthority(), durationMs);
  }

  get #isMuted(): boolean {
    const { untilMs, term } = this.#mute;
    return this.#environment.now() < untilMs && (term === undefined || term === this.#direct?.term());
  }

  /** With no loss it draws no random number, so that it changes nothing in a seeded simulation. */
  #drawLoss(): boolean {
    return this.#loss > 0 && this.#environment.entropy() >>> 0 < this.#loss * 2 ** 32;
  }

  /**
   * Delays both ends of a socket.
   * It patches them in place, so that a socket which is already open need not be replaced.
   */
  #interpose(socket: Socket, listener: SocketListener): Socket {
    const heldUntilMs = (): number => this.#stalledUntilMs;
    this.#breakSocket = listener.close.bind(listener, ABNORMAL_CLOSE, "");
    this.#delayStream(socket, ["send", "close"], heldUntilMs);
    this.#delayStream(listener, ["open", "message", "close"], heldUntilMs);
    return socket;
  }

  #delayStream<Name extends string>(end: End<Name>, methods: readonly Name[], heldUntilMs: () => number): void {
    const line = new DelayLine(this.#environment, heldUntilMs);
    let lastAtMs = -Infinity;
    for (const name of methods) {
      const call = end[name].bind(end);
      end[name] = (...args) => {
        const nowMs = this.#environment.now();
        const noticeMs = nowMs - lastAtMs < RESEND_TIMER_MS ? NEXT_PACKET_MS : RESEND_TIMER_MS;
        let resends = 0;
        while (resends < MAX_RESENDS && this.#drawLoss()) resends++;
        lastAtMs = nowMs;
        const resendsMs = resends * (this.#realRttMs + this.#latencyMs + noticeMs);
        line.add(nowMs + this.#latencyMs / 2 + resendsMs, () => call(...args));
      };
    }
  }

  #delayDatagrams<Name extends string>(end: End<Name>, method: Name): void {
    const line = new DelayLine(this.#environment, () => this.#stalledUntilMs);
    const call = end[method].bind(end);
    end[method] = (...args) => {
      if (this.#isMuted || this.#drawLoss()) return;
      line.add(this.#environment.now() + this.#latencyMs / 2, () => call(...args));
    };
  }
}
