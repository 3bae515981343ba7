import type { IceServer } from "../../../src/core/protocol/peer/ice-server.ts";
import { setTimer } from "../../connection/environment.ts";

/** TURN credentials expire, so a new link gets none older than this. docs/deploying.md tells authors of it. */
const FRESH_MS = 10 * 60_000;
/** Keeps a page well within the server's allowance of requests while they fail. */
const RETRY_MS = 15_000;
/** Most links need no relay, so none waits longer than this. A later answer serves the next link. */
const PATIENCE_MS = 2500;

/** The ICE servers for one match's links. They are asked for when a link first needs them. */
export class IceServerCache {
  readonly #ask: () => Promise<readonly IceServer[]>;
  #servers: readonly IceServer[] = [];
  #settled: Promise<void> = Promise.resolve();
  /** By the wall clock, which unlike `performance.now` goes on while a laptop sleeps. */
  #askAgainAtMs = 0;

  constructor(ask: () => Promise<readonly IceServer[]>) {
    this.#ask = ask;
  }

  /** It never rejects. When the server does not answer, it gives the last servers that it had, or none. */
  async get(): Promise<readonly IceServer[]> {
    if (Date.now() >= this.#askAgainAtMs) this.#settled = this.#refresh();
    await this.#settled;
    return this.#servers;
  }

  #refresh(): Promise<void> {
    this.#askAgainAtMs = Date.now() + RETRY_MS;
    const answered = this.#ask().then((servers) => {
      this.#servers = servers;
      this.#askAgainAtMs = Date.now() + FRESH_MS;
    });
    return new Promise((resolve) => {
      const cancelTimer = setTimer(resolve, PATIENCE_MS);
      void Promise.allSettled([answered]).then(cancelTimer).then(resolve);
    });
  }
}
