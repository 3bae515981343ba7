import type { PeerNetwork } from "../../client/peer/links/ports.ts";
import type { Page } from "../../client/peer/page.ts";
import type { Simulation } from "../core/simulation/simulation.ts";

/** A browser gives a hidden tab's timers one turn in this time. */
const HIDDEN_TIMER_MS = 1000;

/** A simulated player's page, as far as a peer can tell. */
export class VirtualPage implements Page {
  readonly network: PeerNetwork;
  readonly isHandheld = false;
  readonly running: (simulation: Simulation) => void;
  #isHidden = false;
  readonly #changeCallbacks = new Set<() => void>();

  constructor(network: PeerNetwork, running: (simulation: Simulation) => void) {
    this.network = network;
    this.running = running;
  }

  get isHidden(): boolean {
    return this.#isHidden;
  }

  setTabHidden(isHidden: boolean): void {
    this.#isHidden = isHidden;
    for (const callback of this.#changeCallbacks) callback();
  }

  /** When a timer that is set for that moment fires. */
  timerMs(atMs: number): number {
    return this.#isHidden ? Math.ceil(atMs / HIDDEN_TIMER_MS) * HIDDEN_TIMER_MS : atMs;
  }

  async iceServers(): Promise<[]> {
    return [];
  }

  onChange(callback: () => void): () => void {
    this.#changeCallbacks.add(callback);
    return () => void this.#changeCallbacks.delete(callback);
  }

  /** A test closes a page with `match.disconnect()`, or `crash()`. */
  onUnload(): () => void {
    return () => {};
  }
}
