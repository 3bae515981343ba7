// A page that sends, or times, the same stream over a WebSocket and over the library's own unreliable data channel.
import type { PeerLink } from "../../client/peer/links/ports.ts";
import { WebRtcNetwork } from "../../client/peer/webrtc/webrtc-network.ts";

export type Transport = "socket" | "channel";

/** Both pages are on one machine, so they share this clock. */
const nowMs = (): number => performance.timeOrigin + performance.now();
const ignore = (): void => {};

class Probe {
  /** Each message's time on its way, in the order of arrival. */
  readonly delaysMs: Record<Transport, number[]> = { socket: [], channel: [] };
  /** For the caller to pass to the other page. */
  readonly signals: string[] = [];
  readonly link: PeerLink;
  readonly #socket = new WebSocket(location.href.replace("http", "ws"));
  #isLinked = false;

  constructor(isCaller: boolean) {
    const time = (transport: Transport, buffer: ArrayBufferLike): number =>
      this.delaysMs[transport].push(nowMs() - new DataView(buffer).getFloat64(0));
    this.#socket.binaryType = "arraybuffer";
    this.#socket.onmessage = ({ data }: MessageEvent<ArrayBuffer>) => time("socket", data);
    this.link = new WebRtcNetwork().link(isCaller, [], {
      signal: (text) => this.signals.push(text),
      opened: () => (this.#isLinked = true),
      datagram: (bytes) => time("channel", bytes.buffer),
      message: ignore,
      closed: ignore,
      refused: ignore,
    });
  }

  get isReady(): boolean {
    return this.#isLinked && this.#socket.readyState === WebSocket.OPEN;
  }

  async send(count: number, bytes: number, intervalMs: number): Promise<void> {
    const startMs = nowMs();
    for (let index = 0; index < count; index++) {
      await new Promise((resolve) => setTimeout(resolve, startMs + index * intervalMs - nowMs()));
      const message = crypto.getRandomValues(new Uint8Array(bytes));
      new DataView(message.buffer).setFloat64(0, nowMs());
      this.#socket.send(message);
      this.link.sendDatagram(message);
    }
  }
}

Object.assign(globalThis, { probe: new Probe(location.search === "?sender") });
