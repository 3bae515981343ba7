import type { QueueOptions, QueueStatus } from "./client.ts";
import type { Match } from "./match.ts";
import { type QueueServer, aborted, waitInQueue } from "./queue.ts";

interface Search {
  readonly wish: string;
  readonly match: Promise<Match>;
  readonly cancel: AbortController;
  readonly listeners: Set<QueueOptions["onStatus"]>;
}

/** A client's searches, one for each game. A second tap on Play shares the first one's, and another wish replaces it. */
export class Searches {
  readonly #byGame = new Map<string, Search>();

  async join(game: string, server: QueueServer, options: QueueOptions): Promise<Match> {
    const { name, properties, party, signal, onStatus } = options;
    if (signal?.aborted) throw aborted();
    const wish = JSON.stringify([name, properties, party]);
    const earlier = this.#byGame.get(game);
    const search = earlier?.wish === wish && !earlier.cancel.signal.aborted ? earlier : this.#start(game, wish, server);
    search.listeners.add(onStatus);
    signal?.addEventListener("abort", () => search.cancel.abort());
    return search.match;
  }

  #start(game: string, wish: string, server: QueueServer): Search {
    const earlier = this.#byGame.get(game);
    const cancel = new AbortController();
    const listeners: Search["listeners"] = new Set();
    // Apart from the search, so that a listener that throws cannot strand the player in the queue.
    const tell = (status: QueueStatus): void => listeners.forEach((hear) => queueMicrotask(() => hear?.(status)));
    earlier?.cancel.abort();
    const match = Promise.allSettled([earlier?.match])
      .then(() => waitInQueue(server, cancel.signal, tell))
      .finally(() => this.#byGame.get(game)?.match === match && this.#byGame.delete(game));
    const search: Search = { wish, match, cancel, listeners };
    this.#byGame.set(game, search);
    return search;
  }
}
