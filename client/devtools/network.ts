// A worse network for one match: added latency, stalls and outages. Like TCP, it loses nothing and keeps the order.
import type { Controls } from "../internals.ts";
import type { Environment, Socket, SocketListener } from "../ports.ts";

/** What a browser reports for a connection that broke. */
const ABNORMAL_CLOSE = 1006;

export class Network {
  readonly #controls: Controls;
  readonly #environment: Environment;
  readonly #connect: Environment["connect"];
  #latencyMs = 0;
  #stalledUntilMs = -Infinity;
  #offlineUntilMs = -Infinity;
  /** The socket that was open before this was made does not pass through it. */
  #hasSocket = false;
  /** A stall that waits for the first socket to be answered, so that it stalls play and not the handshake. */
  #pendingStallMs = 0;

  constructor(controls: Controls) {
    const { environment } = controls;
    this.#controls = controls;
    this.#environment = environment;
    this.#connect = environment.connect.bind(environment);
    environment.connect = (listener) => this.#open(listener);
  }

  /** Adds this much to the round trip, half in each direction. */
  setLatency(latencyMs: number): void {
    this.#latencyMs = latencyMs;
    if (!this.#hasSocket) this.#controls.reconnect();
  }

  /** Holds everything in both directions, and then delivers it at once. A stall cannot be extended, which bounds the backlog. */
  stall(durationMs: number): void {
    const nowMs = this.#environment.now();
    if (!this.#hasSocket) {
      this.#pendingStallMs = durationMs;
      this.#controls.reconnect();
    } else if (nowMs >= this.#stalledUntilMs) this.#stalledUntilMs = nowMs + durationMs;
  }

  /** Drops the socket, and fails each new one for a while. */
  disconnect(durationMs: number): void {
    this.#offlineUntilMs = this.#environment.now() + durationMs;
    this.#controls.reconnect();
  }

  restore(): void {
    this.#latencyMs = this.#pendingStallMs = 0;
    this.#environment.connect = this.#connect;
  }

  #open(listener: SocketListener): Socket {
    const environment = this.#environment;
    if (environment.now() < this.#offlineUntilMs) {
      return { send() {}, close: environment.setTimer(() => listener.close(ABNORMAL_CLOSE, ""), 0) };
    }
    const [up, down] = [this.#lane(), this.#lane()];
    const socket = this.#connect({
      open: () => down(() => listener.open()),
      message: (data) =>
        down(() => {
          listener.message(data);
          this.#hasSocket = true;
          if (this.#pendingStallMs) this.stall(this.#pendingStallMs);
          this.#pendingStallMs = 0;
        }),
      close: (code, reason) => down(() => listener.close(code, reason)),
    });
    return {
      send: (data) => up(() => socket.send(data)),
      close: (code) => up(() => socket.close(code)),
    };
  }

  /** One direction of one socket. Only the head of its queue has a timer, so nothing overtakes. */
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
