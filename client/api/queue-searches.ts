import type { QueueOptions, QueueStatus } from "./client.ts";
import type { Match } from "./match.ts";
import { type QueueServer, aborted, waitInQueue } from "./queue-wait.ts";

interface Search {
  readonly criteria: string;
  readonly match: Promise<Match>;
  readonly cancel: AbortController;
  readonly listeners: Set<QueueOptions["onStatus"]>;
}

type JoinSearch = (game: string, server: QueueServer, options: QueueOptions) => Promise<Match>;

/**
 * Keeps a client's searches, one for each game, and returns the function that joins one.
 * A call with the same criteria shares the search, and any other replaces it.
 */
export function createSearches(): JoinSearch {
  const byGame = new Map<string, Search>();
  return async (game, server, { name, properties, party, data, signal, onStatus }) => {
    if (signal?.aborted) throw aborted();
    const criteria = JSON.stringify([name, properties, party, data]);
    let search = byGame.get(game);
    if (search?.criteria !== criteria || search.cancel.signal.aborted) {
      const cancel = new AbortController();
      const listeners: Search["listeners"] = new Set();
      // Listeners run in microtasks, so that one which throws cannot end the search and leave the player queued.
      const notify = (status: QueueStatus): void =>
        listeners.forEach((listener) => queueMicrotask(() => listener?.(status)));
      search?.cancel.abort();
      const match: Promise<Match> = Promise.allSettled([search?.match])
        .then(() => waitInQueue(server, cancel.signal, notify))
        .finally(() => byGame.get(game)?.match === match && byGame.delete(game));
      byGame.set(game, (search = { criteria, match, cancel, listeners }));
    }
    search.listeners.add(onStatus);
    signal?.addEventListener("abort", () => search.cancel.abort());
    return search.match;
  };
}
