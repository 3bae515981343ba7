// What the dev tools can see and do in a match with direct links. It stands between them and client/peer, so that
// neither bundles the other.

/** The sending end of a direct link. */
export interface DirectSender {
  send(bytes: Uint8Array): void;
  sendDatagram(bytes: Uint8Array): void;
  close(): void;
}

export interface DirectReceiver {
  message(bytes: Uint8Array): void;
  datagram(bytes: Uint8Array): void;
  closed(): void;
}

/** It may replace the methods of both. */
export type LinkTap = (sender: DirectSender, receiver: DirectReceiver) => void;

export type Duty = "authority" | "standby";

export interface DirectPlay {
  /** What this page does for a match that runs on a player's page, besides playing. */
  duty(): Duty | null;
  /** It rises whenever the match moves. */
  term(): number;
  /** Shows it each link that is open, and each later one. */
  tapLinks(tap: LinkTap): void;
  /** The authority's page hands the match on. Any other page has the anchor recall it, as when it loses its link. */
  endAuthority(): void;
}

/** By Session. */
export const directPlays = /* @__PURE__ */ new WeakMap<object, DirectPlay>();
