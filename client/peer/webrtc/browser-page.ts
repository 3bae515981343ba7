import type { IceServer } from "../../../src/core/protocol/peer/ice-server.ts";
import type { Page } from "../page.ts";
import { IceServerCache } from "./ice-server-cache.ts";
import { WebRtcNetwork } from "./webrtc-network.ts";

/** A Web Worker has no document, and Node has none of these. */
const scope = globalThis as Partial<
  Pick<Window, "document" | "matchMedia" | "addEventListener" | "removeEventListener">
>;

/** The real page, as one match sees it: its WebRTC, its visibility and its end. */
export class BrowserPage implements Page {
  readonly network = new WebRtcNetwork();
  readonly #iceServers: IceServerCache;
  readonly #unloadCallbacks = new Set<() => void>();

  constructor(askForIceServers: () => Promise<readonly IceServer[]>) {
    this.#iceServers = new IceServerCache(askForIceServers);
  }

  get isHidden(): boolean {
    return scope.document?.hidden ?? false;
  }

  /** A phone or a tablet, known by its main pointer being a finger. An iPad's user agent says that it is a Mac. */
  get isHandheld(): boolean {
    return scope.matchMedia?.("(pointer: coarse)").matches ?? false;
  }

  iceServers(): Promise<readonly IceServer[]> {
    return this.#iceServers.get();
  }

  onChange(callback: () => void): () => void {
    const listener = (): void => callback();
    scope.document?.addEventListener("visibilitychange", listener);
    return () => scope.document?.removeEventListener("visibilitychange", listener);
  }

  onUnload(callback: () => void): () => void {
    this.#unloadCallbacks.add(callback);
    scope.addEventListener?.("pagehide", this.#unload);
    return () => {
      this.#unloadCallbacks.delete(callback);
      if (this.#unloadCallbacks.size === 0) scope.removeEventListener?.("pagehide", this.#unload);
    };
  }

  readonly #unload = (): void => {
    try {
      for (const callback of [...this.#unloadCallbacks]) callback();
    } finally {
      this.network.abort();
    }
  };
}
