import { CLOSE_CODES } from "../../../src/core/protocol/close-codes.ts";
import type { ConnectionId } from "../../../src/match/ports.ts";
import type { Sockets } from "../../../src/runtime/ports.ts";
import type { PlayListener } from "../play/ends.ts";

/** The runner's sockets in a mesh: one at a time, to this page's Session. What is sent waits for `deliver`. */
export class OwnSocket implements Sockets {
  #count = 0;
  #id = "";
  #listener: PlayListener | null = null;
  #waiting: ((listener: PlayListener) => void)[] = [];

  get hasWaiting(): boolean {
    return this.#waiting.length > 0;
  }

  /** Replaces the last socket, and returns the new one's id. */
  open(listener: PlayListener): ConnectionId {
    [this.#listener, this.#waiting] = [listener, []];
    return (this.#id = String(++this.#count));
  }

  /** The Session has closed that socket, or has moved on. */
  drop(id: ConnectionId): void {
    if (id === this.#id) [this.#listener, this.#waiting] = [null, []];
  }

  /** Closes the socket at once, and loses what was waiting. */
  hangUp(): void {
    const listener = this.#listener;
    this.drop(this.#id);
    listener?.close(CLOSE_CODES.silent, "The mesh has stopped.");
  }

  send(id: ConnectionId, data: Uint8Array | string): void {
    if (id === this.#id && this.#listener) this.#waiting.push((listener) => listener.message(data));
  }

  close(id: ConnectionId, code: number, reason: string): void {
    if (id === this.#id && this.#listener) this.#waiting.push((listener) => listener.close(code, reason));
  }

  closeAll(code: number, reason: string): void {
    this.close(this.#id, code, reason);
  }

  /** The listener may send, close or open another socket meanwhile. */
  deliver(): void {
    while (this.#listener && this.hasWaiting) this.#waiting.shift()!(this.#listener);
  }
}
