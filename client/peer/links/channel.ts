// One conversation between two pages. Several share a link.

/** Leaves room in a link's datagram for the channel's own header. */
export const MAX_DATAGRAM_BYTES = 1140;
/** Twice the largest checkpoint, which is the largest thing that pages send each other. */
export const MAX_CHANNEL_MESSAGE_BYTES = 4 * 1024 * 1024;

/** What a channel is for: a player's play with the authority, the authority's log for its standby, or a mesh's inputs. */
export const LANES = ["play", "standby", "mesh"] as const;
export type Lane = (typeof LANES)[number];

export interface ChannelListener {
  message(bytes: Uint8Array): void;
  datagram(bytes: Uint8Array): void;
  /** The other end closed the channel, after its last message, or the link was lost. */
  closed(): void;
}

export interface Channel {
  /** The bytes on this channel's link that have not left this page yet. */
  readonly bufferedBytes: number;
  /** Call it once. Messages that came before are delivered first, and datagrams that came before are dropped. */
  listen(listener: ChannelListener): void;
  /** Reliable and ordered. */
  send(bytes: Uint8Array): void;
  /** It may be lost, late or repeated. */
  sendDatagram(bytes: Uint8Array): void;
  /** Closes after what was sent. The listener is not called again. */
  close(): void;
  /** Closes, because the other end sent something that no honest page sends. The sender is named with the problem. */
  refuse(problem: string): void;
}
