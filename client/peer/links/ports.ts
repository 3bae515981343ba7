// What direct links need from the place where they run: WebRTC in a page, or the simulator's network.
import type { IceServer } from "../../../src/core/protocol/peer/ice-server.ts";

/** With SCTP, DTLS, UDP and IPv6 headers, a datagram this large still fits the smallest packet that IPv6 allows. */
export const MAX_LINK_DATAGRAM_BYTES = 1150;
/** Every browser's data channel takes a message of this size. */
export const MAX_LINK_MESSAGE_BYTES = 16_384;

export interface PeerLinkListener {
  /** Asks for this text to reach the other end's `signal`. Signals keep their order. */
  signal(text: string): void;
  opened(): void;
  message(bytes: Uint8Array): void;
  datagram(bytes: Uint8Array): void;
  /** The link failed, or the other end closed it. A link that dies silently never calls this. */
  closed(): void;
  /** The other end sent something that no honest page sends. The link has closed, and `closed` is not called. */
  refused(problem: string): void;
}

/** One direct link to another page. What is sent before it opens, or after it closes, is dropped. */
export interface PeerLink {
  /** The bytes that were sent and have not left this page yet. They pile up when congestion control slows the link. */
  readonly bufferedBytes: number;
  /** Takes a signal from the other end. It is untrusted. */
  signal(text: string): void;
  /** Reliable and ordered. */
  send(bytes: Uint8Array): void;
  /** It may be lost, late or repeated, and is never sent again. */
  sendDatagram(bytes: Uint8Array): void;
  /** What `send` was given is still delivered, if the page lives that long. */
  close(): void;
}

export interface PeerNetwork {
  /** Makes one end of a link. The caller's end signals first. It never calls the listener before it returns. */
  link(isCaller: boolean, iceServers: readonly IceServer[], listener: PeerLinkListener): PeerLink;
}
