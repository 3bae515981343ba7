import type { QueueOptions, QueueStatus } from "./client.ts";
import type { Match } from "./match.ts";
import { type QueueServer, aborted, waitInQueue } from "./queue-wait.ts";

interface Search {
  readonly criteria: string;
  readonly match: Promise<Match>;
  readonly cancel: AbortController;
  readonly listeners: Set<QueueOptions["onStatus"]>;
}

/**
 * A client's searches, one for each game.
 * A call with the same criteria shares the search, and any other replaces it.
 */
export class QueueSearches {
  readonly #byGame = new Map<string, Search>();

  async join(game: string, server: QueueServer, options: QueueOptions): Promise<Match> {
    const { name, properties, party, data, signal, onStatus } = options;
    if (signal?.aborted) throw aborted();
    const criteria = JSON.stringify([name, properties, party, data]);
    const earlier = this.#byGame.get(game);
    const isShared = earlier?.criteria === criteria && !earlier.cancel.signal.aborted;
    const search = isShared ? earlier : this.#start(game, criteria, server, earlier);
    search.listeners.add(onStatus);
    signal?.addEventListener("abort", () => search.cancel.abort());
    return search.match;
  }

  #start(game: string, criteria: string, server: QueueServer, earlier: Search | undefined): Search {
    const cancel = new AbortController();
    const listeners: Search["listeners"] = new Set();
    // Listeners run in microtasks, so that one which throws cannot end the search and leave the player queued.
    const notify = (status: QueueStatus): void =>
      listeners.forEach((listener) => queueMicrotask(() => listener?.(status)));
    earlier?.cancel.abort();
    const match = Promise.allSettled([earlier?.match])
      .then(() => waitInQueue(server, cancel.signal, notify))
      .finally(() => this.#byGame.get(game)?.match === match && this.#byGame.delete(game));
    const search: Search = { criteria, match, cancel, listeners };
    this.#byGame.set(game, search);
    return search;
  }
}
