import { WebSocket } from "ws";
import type { Tally } from "./tally.ts";

/**
 * Gives this process's clients a WebSocket that counts what it carries. Node 20 has none of its own, and later ones
 * cannot turn off deflate, which local workerd accepts whatever its settings.
 */
export function installCountingSocket(tally: Tally): void {
  class CountingSocket extends WebSocket {
    constructor(url: string) {
      super(url, { perMessageDeflate: false });
      // The client removes its error listener on close, and `ws` throws an error that has no listener.
      this.on("error", () => {});
      this.on("message", (data: ArrayBuffer) => (tally.bytesDown += data.byteLength));
    }

    override send(data: Uint8Array | string): void {
      // Text is a ping, which the platform answers without a billed request.
      if (typeof data !== "string") tally.messagesUp++;
      tally.bytesUp += data.length;
      super.send(data);
    }
  }
  Object.assign(globalThis, { WebSocket: CountingSocket });
}
