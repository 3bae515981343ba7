// Makes every client in this process use one WebSocket class, with no compression, whose traffic can be watched.
import { WebSocket } from "ws";

export interface Traffic {
  messagesUp: number;
  messagesDown: number;
  bytesDown: number;
}

const byPort = new Map<string, Traffic>();

/** The running totals of all sockets to one server. */
export function trafficOf(url: string): Traffic {
  const { port } = new URL(url);
  if (!byPort.has(port)) byPort.set(port, { messagesUp: 0, messagesDown: 0, bytesDown: 0 });
  return byPort.get(port)!;
}

export class WatchedSocket extends WebSocket {
  static readonly all: WatchedSocket[] = [];
  onSend: ((data: Uint8Array | string) => void) | undefined;
  readonly #traffic: Traffic;

  constructor(url: string) {
    super(url, { perMessageDeflate: false });
    WatchedSocket.all.push(this);
    this.#traffic = trafficOf(url);
    this.on("message", (data) => {
      this.#traffic.messagesDown++;
      this.#traffic.bytesDown += (data as ArrayBuffer).byteLength;
    });
  }

  override send(data: Uint8Array | string): void {
    this.#traffic.messagesUp++;
    super.send(data);
    this.onSend?.(data);
  }
}

Object.assign(globalThis, { WebSocket: WatchedSocket });
