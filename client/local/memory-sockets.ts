import type { ConnectionId } from "../../src/match/ports.ts";
import type { MatchRunner } from "../../src/runtime/match-runner.ts";
import type { Sockets } from "../../src/runtime/ports.ts";
import type { Socket, SocketListener } from "../connection/ports.ts";
import type { PausableClock } from "./pausable-clock.ts";

/** Sockets between a runner and clients in the same page. Messages arrive in order, after their sender has returned. */
export class MemorySockets implements Sockets {
  readonly #clock: PausableClock;
  readonly #listeners = new Map<ConnectionId, SocketListener>();
  #count = 0;

  constructor(clock: PausableClock) {
    this.#clock = clock;
  }

  /** Opens a client's end. */
  connect(runner: MatchRunner, listener: SocketListener): Socket {
    const id = String(++this.#count);
    const whileOpen = (deliver: () => void): void => this.#clock.soon(() => this.#listeners.has(id) && deliver());
    this.#listeners.set(id, listener);
    whileOpen(() => runner.open(id));
    whileOpen(() => listener.open());
    return {
      send: (data) => whileOpen(() => runner.receive(id, data)),
      close: (code = 1000) =>
        whileOpen(() => {
          this.close(id, code, "");
          runner.closed(id);
        }),
    };
  }

  send(id: ConnectionId, data: Uint8Array | string): void {
    const listener = this.#listeners.get(id);
    if (listener) this.#clock.soon(() => listener.message(data));
  }

  close(id: ConnectionId, code: number, reason: string): void {
    const listener = this.#listeners.get(id);
    this.#listeners.delete(id);
    if (listener) this.#clock.soon(() => listener.close(code, reason));
  }

  closeAll(code: number, reason: string): void {
    for (const id of this.#listeners.keys()) this.close(id, code, reason);
  }
}
