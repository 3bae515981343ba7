// What a peer needs to know of the page that it runs in: a browser's, or the simulator's.
import type { IceServer } from "../../src/core/protocol/peer/ice-server.ts";
import type { Simulation } from "../../src/core/simulation/simulation.ts";
import type { PeerNetwork } from "./links/ports.ts";

export interface Page {
  readonly network: PeerNetwork;
  /** A hidden page gets a timer only once a second, and a phone may freeze it. */
  readonly isHidden: boolean;
  readonly isHandheld: boolean;
  /** It never rejects. */
  iceServers(): Promise<readonly IceServer[]>;
  /** Calls back when the page is hidden or shown. Returns the function that stops this. */
  onChange(callback: () => void): () => void;
  /** Calls back when the page is closed or left, while it can still send. Returns the function that stops this. */
  onUnload(callback: () => void): () => void;
  /** Lets the simulator see the rules that this page has begun to run. */
  running?(simulation: Simulation): void;
}
