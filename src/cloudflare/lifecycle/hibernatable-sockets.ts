import type { Attachment, ConnectionId, SurvivingSocket } from "../../match/ports.ts";
import type { Sockets } from "../../runtime/ports.ts";

/** Well under the time between a client's pings, so that a client who only pings is never taken for silent. */
const READ_PINGS_EVERY_MS = 5000;

/** A socket that the platform keeps open, and answers pings on, while the object is out of memory. */
export interface HibernatableSocket {
  readonly id: ConnectionId;
  send(data: Uint8Array | string): void;
  close(code: number, reason: string): void;
  readAttachment(): Attachment | null;
  writeAttachment(attachment: Attachment): void;
  /** When the platform last answered its ping. */
  lastPingMs(): number | null;
}

/** The open sockets of one match in a Durable Object. */
export class HibernatableSockets implements Sockets {
  readonly #byId: Map<ConnectionId, HibernatableSocket>;
  #pingsReadAtMs = -Infinity;

  constructor(survivors: readonly HibernatableSocket[]) {
    this.#byId = new Map(survivors.map((socket) => [socket.id, socket]));
  }

  get asSurvivors(): SurvivingSocket[] {
    return Array.from(this.#byId, ([id, socket]) => ({
      id,
      attachment: socket.readAttachment(),
      heardAtMs: socket.lastPingMs(),
    }));
  }

  has(id: ConnectionId): boolean {
    return this.#byId.has(id);
  }

  add(socket: HibernatableSocket): void {
    this.#byId.set(socket.id, socket);
  }

  remove(id: ConnectionId): void {
    this.#byId.delete(id);
  }

  send(id: ConnectionId, data: Uint8Array | string): void {
    this.#byId.get(id)?.send(data);
  }

  attach(id: ConnectionId, attachment: Attachment): void {
    this.#byId.get(id)?.writeAttachment(attachment);
  }

  close(id: ConnectionId, code: number, reason: string): void {
    const socket = this.#byId.get(id);
    this.remove(id);
    socket?.close(code, reason);
  }

  closeAll(code: number, reason: string): void {
    for (const id of this.#byId.keys()) this.close(id, code, reason);
  }

  answeredPings(nowMs: number): [ConnectionId, number][] | undefined {
    if (nowMs - this.#pingsReadAtMs < READ_PINGS_EVERY_MS) return undefined;
    this.#pingsReadAtMs = nowMs;
    return Array.from(this.#byId, ([id, socket]) => [id, socket.lastPingMs() ?? -Infinity]);
  }
}
