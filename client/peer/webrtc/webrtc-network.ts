import type { IceServer } from "../../../src/core/protocol/peer/ice-server.ts";
import type { PeerLink, PeerLinkListener, PeerNetwork } from "../links/ports.ts";
import { WebRtcLink } from "./webrtc-link.ts";

const ignore = (): void => {};
const NEVER_OPENS: PeerLink = { bufferedBytes: 0, signal: ignore, send: ignore, sendDatagram: ignore, close: ignore };

/** Direct links over WebRTC. Where there is none, as in Node or a Web Worker or under a policy, a link never opens. */
export class WebRtcNetwork implements PeerNetwork {
  readonly #links = new Set<WebRtcLink>();

  link(isCaller: boolean, iceServers: readonly IceServer[], listener: PeerLinkListener): PeerLink {
    let connection: RTCPeerConnection | undefined;
    try {
      connection = new RTCPeerConnection({ iceServers: iceServers as RTCIceServer[] });
      const link: WebRtcLink = new WebRtcLink(connection, isCaller, listener, () => this.#links.delete(link));
      this.#links.add(link);
      return link;
    } catch {
      connection?.close();
      return NEVER_OPENS;
    }
  }

  /**
   * Ends every link at once, for a page that is closing, whose peers would otherwise notice only its silence. Its own
   * listeners are not told: they would report the lost links, and the anchor would drop the standby that is taking over.
   */
  abort(): void {
    for (const link of [...this.#links]) link.release();
  }
}
