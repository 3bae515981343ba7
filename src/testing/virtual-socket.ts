import type { HibernatableSocket } from "../cloudflare/lifecycle/hibernatable-sockets.ts";
import { PONG } from "../core/protocol/close-codes.ts";
import type { Attachment } from "../match/ports.ts";

/** The server's end of a simulated WebSocket. */
export interface ServerSocket {
  send(data: Uint8Array | string): void;
  close(code: number, reason: string): void;
}

/** A socket that the platform has accepted. It keeps its attachment and answers pings while the object hibernates. */
export class AcceptedSocket implements HibernatableSocket {
  readonly id: string;
  readonly #socket: ServerSocket;
  readonly #onClose: () => void;
  #attachment: Attachment | null = null;
  #pingMs: number | null = null;

  constructor(id: string, socket: ServerSocket, onClose: () => void) {
    this.id = id;
    this.#socket = socket;
    this.#onClose = onClose;
  }

  send(data: Uint8Array | string): void {
    this.#socket.send(data);
  }

  close(code: number, reason: string): void {
    this.#onClose();
    this.#socket.close(code, reason);
  }

  readAttachment(): Attachment | null {
    return this.#attachment;
  }

  writeAttachment(attachment: Attachment): void {
    this.#attachment = attachment;
  }

  lastPingMs(): number | null {
    return this.#pingMs;
  }

  pinged(nowMs: number): void {
    this.#pingMs = nowMs;
    this.send(PONG);
  }
}
