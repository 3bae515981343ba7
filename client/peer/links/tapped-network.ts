import type { IceServer } from "../../../src/core/protocol/peer/ice-server.ts";
import type { LinkTap } from "../../session/direct-play.ts";
import type { PeerLink, PeerLinkListener, PeerNetwork } from "./ports.ts";

/** A network whose links the dev tools can get hold of, to delay and drop their packets. */
export class TappedNetwork implements PeerNetwork {
  readonly #network: PeerNetwork;
  readonly #open = new Map<PeerLink, PeerLinkListener>();
  #tap: LinkTap | undefined;

  constructor(network: PeerNetwork) {
    this.#network = network;
  }

  link(isCaller: boolean, iceServers: readonly IceServer[], listener: PeerLinkListener): PeerLink {
    const real = this.#network.link(isCaller, iceServers, listener);
    const link: PeerLink = {
      get bufferedBytes() {
        return real.bufferedBytes;
      },
      signal: (text) => real.signal(text),
      send: (bytes) => real.send(bytes),
      sendDatagram: (bytes) => real.sendDatagram(bytes),
      close: () => {
        this.#open.delete(link);
        real.close();
      },
    };
    this.#open.set(link, listener);
    this.#tap?.(link, listener);
    return link;
  }

  tapLinks(tap: LinkTap): void {
    this.#tap = tap;
    for (const [link, listener] of this.#open) tap(link, listener);
  }
}
