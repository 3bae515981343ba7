import { setTimer } from "../../connection/environment.ts";
import {
  MAX_LINK_DATAGRAM_BYTES,
  MAX_LINK_MESSAGE_BYTES,
  type PeerLink,
  type PeerLinkListener,
} from "../links/ports.ts";
import { SignalBatcher } from "./signal-batcher.ts";
import { SignalReader } from "./signals.ts";

/** How long a closing link may take to deliver what it was given. */
const LINGER_MS = 5000;
/** A datagram that queued behind this much would be stale on arrival, so it is dropped, as a router would drop it. */
const MAX_QUEUED_DATAGRAM_BYTES = 256 * 1024;

/** One end of a link: an RTCPeerConnection with a reliable and an unreliable data channel. */
export class WebRtcLink implements PeerLink {
  readonly #connection: RTCPeerConnection;
  readonly #isCaller: boolean;
  readonly #listener: PeerLinkListener;
  readonly #onReleased: () => void;
  readonly #messages: RTCDataChannel;
  readonly #datagrams: RTCDataChannel;
  readonly #reader = new SignalReader();
  readonly #batcher = new SignalBatcher((text) => this.#isLive && this.#listener.signal(text));
  /** A closing link is silent to its listener, and still delivers what it was given. */
  #state: "connecting" | "open" | "closing" | "closed" = "connecting";
  /** The steps of the negotiation, each of which waits for the one before. */
  #negotiation: Promise<unknown> = Promise.resolve();
  #cancelLinger: (() => void) | undefined;

  /** `onReleased` is called once the connection has been closed, whatever the cause. */
  constructor(connection: RTCPeerConnection, isCaller: boolean, listener: PeerLinkListener, onReleased: () => void) {
    this.#connection = connection;
    this.#isCaller = isCaller;
    this.#listener = listener;
    this.#onReleased = onReleased;
    // Both ends make both channels, under fixed ids, which saves the round trip of announcing them.
    this.#messages = this.#channel("message", MAX_LINK_MESSAGE_BYTES, { id: 0 });
    this.#datagrams = this.#channel("datagram", MAX_LINK_DATAGRAM_BYTES, { id: 1, ordered: false, maxRetransmits: 0 });
    this.#messages.onopen = () => this.#open();
    // This channel's close comes after its last message, and also when the other end closes its whole connection.
    this.#messages.onclose = () => this.#lose();
    connection.onconnectionstatechange = () => connection.connectionState === "failed" && this.#lose();
    connection.ondatachannel = () => this.#refuse("a data channel of its own");
    connection.onicecandidate = ({ candidate }) => {
      if (candidate) this.#batcher.add(candidate.candidate);
      else this.#batcher.flush();
    };
    if (isCaller) this.#negotiate(() => this.#describe(connection.createOffer()));
  }

  get bufferedBytes(): number {
    return this.#state === "open" ? this.#messages.bufferedAmount + this.#datagrams.bufferedAmount : 0;
  }

  signal(text: string): void {
    if (!this.#isLive) return;
    const signal = this.#reader.read(text);
    if ("problem" in signal) return this.#refuse(signal.problem);
    const { sdp, candidates } = signal;
    const connection = this.#connection;
    if (sdp !== undefined) {
      this.#negotiate(() => connection.setRemoteDescription({ type: this.#isCaller ? "answer" : "offer", sdp }));
      if (!this.#isCaller) this.#negotiate(() => this.#describe(connection.createAnswer()));
    }
    // One browser may not take a candidate of another's, and the rest may still do.
    for (const candidate of candidates)
      this.#negotiate(() => connection.addIceCandidate({ candidate, sdpMLineIndex: 0 }).catch(() => {}));
  }

  send(bytes: Uint8Array): void {
    // A browser refuses a message when its buffer is full. The stream would have a gap, so the link ends.
    if (this.#trySend(this.#messages, bytes) === "refused") queueMicrotask(() => this.#lose());
  }

  sendDatagram(bytes: Uint8Array): void {
    if (this.#datagrams.bufferedAmount < MAX_QUEUED_DATAGRAM_BYTES) this.#trySend(this.#datagrams, bytes);
  }

  close(): void {
    if (this.#state === "connecting") this.release();
    if (this.#state !== "open") return;
    this.#state = "closing";
    // Closing the connection would drop what is buffered. Closing the channel sends it first.
    this.#messages.close();
    this.#cancelLinger = setTimer(() => this.release(), LINGER_MS);
  }

  /** Closes the connection now, which tells the other end. Unlike `close`, it does not wait for what is buffered. */
  release(): void {
    if (this.#state === "closed") return;
    this.#state = "closed";
    this.#cancelLinger?.();
    this.#batcher.discard();
    this.#connection.close();
    this.#onReleased();
  }

  get #isLive(): boolean {
    return this.#state === "connecting" || this.#state === "open";
  }

  #channel(kind: "message" | "datagram", maxBytes: number, settings: RTCDataChannelInit): RTCDataChannel {
    const channel = this.#connection.createDataChannel(kind, { ...settings, negotiated: true });
    channel.binaryType = "arraybuffer";
    channel.onmessage = ({ data }: MessageEvent<ArrayBuffer | string>) => {
      if (typeof data === "string") return this.#refuse("text on a data channel");
      if (data.byteLength > maxBytes) return this.#refuse(`a ${kind} of ${data.byteLength} bytes, over ${maxBytes}`);
      // Data can come before the channel's own `open` event.
      if (kind === "message") this.#open();
      if (this.#state === "open") this.#listener[kind](new Uint8Array(data));
    };
    return channel;
  }

  #trySend(channel: RTCDataChannel, bytes: Uint8Array): "sent" | "dropped" | "refused" {
    if (this.#state !== "open" || channel.readyState !== "open") return "dropped";
    try {
      channel.send(bytes as Uint8Array<ArrayBuffer>);
      return "sent";
    } catch {
      return "refused";
    }
  }

  /** A step that fails closes the link without blame, since two honest browsers may have nothing in common. */
  #negotiate(step: () => Promise<unknown>): void {
    this.#negotiation = this.#negotiation.then(() => this.#isLive && step()).catch(() => this.#lose());
  }

  async #describe(creating: Promise<RTCSessionDescriptionInit>): Promise<void> {
    const description = await creating;
    // Candidates are gathered only once it is set, so this text has none.
    this.#batcher.describe(description.sdp!);
    await this.#connection.setLocalDescription(description);
  }

  #open(): void {
    if (this.#state !== "connecting") return;
    this.#state = "open";
    this.#listener.opened();
  }

  #refuse(what: string): void {
    if (!this.#isLive) return;
    this.release();
    this.#listener.refused(what);
  }

  /** The listener is told, unless it closed the link itself. */
  #lose(): void {
    const wasLive = this.#isLive;
    this.release();
    if (wasLive) this.#listener.closed();
  }
}
