import type { QueueOptions, QueueStatus } from "./client.ts";
import type { Match } from "./match.ts";
import { type QueueServer, aborted, waitInQueue } from "./queue-wait.ts";

interface Search {
  readonly criteria: string;
  readonly match: Promise<Match>;
  readonly cancel: AbortController;
  readonly listeners: Set<QueueOptions["onStatus"]>;
}

/** A client's searches, one for each game. A second tap on Play shares the first one's, and another criteria replaces it. */
export class QueueSearches {
  readonly #byGame = new Map<string, Search>();

  async join(game: string, server: QueueServer, options: QueueOptions): Promise<Match> {
    const { name, properties, party, signal, onStatus } = options;
    if (signal?.aborted) throw aborted();
    const criteria = JSON.stringify([name, properties, party]);
    const earlier = this.#byGame.get(game);
    const search =
      earlier?.criteria === criteria && !earlier.cancel.signal.aborted ? earlier : this.#start(game, criteria, server);
    search.listeners.add(onStatus);
    signal?.addEventListener("abort", () => search.cancel.abort());
    return search.match;
  }

  #start(game: string, criteria: string, server: QueueServer): Search {
    const earlier = this.#byGame.get(game);
    const cancel = new AbortController();
    const listeners: Search["listeners"] = new Set();
    // Apart from the search, so that a listener that throws cannot strand the player in the queue.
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
