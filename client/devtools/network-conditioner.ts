// A worse network for one match: added latency, stalls and outages. Like TCP, it loses nothing and keeps the order.
import type { Environment, Socket, SocketListener } from "../connection/ports.ts";
import type { Link } from "../connection/reconnecting-link.ts";

/** What a browser reports for a connection that broke. */
const ABNORMAL_CLOSE = 1006;

export class NetworkConditioner {
  readonly #environment: Environment;
  readonly #link: Link;
  #latencyMs = 0;
  #stalledUntilMs = -Infinity;
  #offlineUntilMs = -Infinity;

  constructor(environment: Environment, link: Link) {
    const connect = environment.connect.bind(environment);
    this.#environment = environment;
    this.#link = link;
    environment.connect = (listener) =>
      environment.now() < this.#offlineUntilMs
        ? { send() {}, close: environment.setTimer(() => listener.close(ABNORMAL_CLOSE, ""), 0) }
        : this.#interpose(connect(listener), listener);
    if (link.state.socket) this.#interpose(link.state.socket, link.state.listener);
  }

  /** Adds this much to the round trip, half in each direction. */
  latency(addedMs: number): void {
    this.#latencyMs = addedMs;
  }

  /**
   * Holds everything in both directions, and then delivers it at once.
   * A stall cannot be extended, which bounds the backlog.
   */
  stall(durationMs: number): void {
    const nowMs = this.#environment.now();
    if (nowMs >= this.#stalledUntilMs) this.#stalledUntilMs = nowMs + durationMs;
  }

  /** Drops the socket, and fails each new one for a while. */
  disconnect(durationMs: number): void {
    this.#offlineUntilMs = this.#environment.now() + durationMs;
    if (this.#link.isUp) this.#link.drop();
  }

  /**
   * Delays both ends of a socket.
   * It patches them in place, so that a socket which is already open need not be replaced.
   */
  #interpose(socket: Socket, listener: SocketListener): Socket {
    this.#delay(socket, ["send", "close"]);
    this.#delay(listener, ["open", "message", "close"]);
    return socket;
  }

  #delay<Name extends string>(end: Record<NoInfer<Name>, (...args: never[]) => void>, methods: readonly Name[]): void {
    const lane = this.#lane();
    for (const name of methods) {
      const call = end[name].bind(end);
      end[name] = (...args) => lane(() => call(...args));
    }
  }

  /** A delay queue for one direction of one socket. Only its head has a timer, so the order is kept. */
  #lane(): (deliver: () => void) => void {
    const environment = this.#environment;
    const queue: { readonly dueMs: number; readonly deliver: () => void }[] = [];
    const drain = (): void => {
      for (let head = queue[0]; head; head = queue[0]) {
        const waitMs = Math.max(head.dueMs, this.#stalledUntilMs) - environment.now();
        if (waitMs > 0) return void environment.setTimer(drain, Math.ceil(waitMs));
        head.deliver();
        queue.shift();
      }
    };
    return (deliver) => {
      if (queue.push({ dueMs: environment.now() + this.#latencyMs / 2, deliver }) === 1) drain();
    };
  }
}
