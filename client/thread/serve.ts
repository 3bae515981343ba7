import { fail } from "../../src/core/errors.ts";
import type { Definition } from "../../src/core/game/definition.ts";
import type { Client, QueueStatus } from "../api/client.ts";
import { clientWithStores } from "../api/create-client.ts";
import type { Match } from "../api/match.ts";
import { gameOf } from "../api/open-match.ts";
import type { Store } from "../connection/ports.ts";
import { sessionOf } from "../session/internals.ts";
import { type Channel, type ThreadPort, openChannel } from "./channel.ts";
import { workerDevtools } from "./controls.ts";
import type { PageSide, WorkerSide } from "./messages.ts";
import { Publisher } from "./publisher.ts";

/** Serves a page over a port, with the client that `connect` makes from the page's settings, identity and storage. */
export function serve(definitions: readonly Definition[], port: ThreadPort, connect: typeof clientWithStores): void {
  const games = definitions.map(gameOf);
  const publishers = new Map<number, Publisher>();
  const requests = new Map<number, AbortController>();
  const storedItems = new Map<string, string>();
  let client: Client;
  let lastNumber = 0;

  const storeAt = (_scope: unknown, key: string): Store => ({
    get: () => storedItems.get(key) ?? null,
    set: (text) => {
      storedItems.set(key, text);
      channel.notify("store", key, text);
    },
  });

  /** Starts publishing a match to the page, and returns its number. */
  function adopt(match: Match): number {
    // Two calls to `queue` can share one match.
    for (const [number, publisher] of publishers) if (publisher.match === match) return number;
    const number = ++lastNumber;
    const { name } = sessionOf(match).game;
    publishers.set(number, new Publisher(match, (update) => channel.notify("update", number, name, update)));
    return number;
  }

  const side: WorkerSide = {
    configure(url, options) {
      client = connect(url, { ...options, token: () => channel.call("token") }, storeAt);
    },
    async enter(request, { method, game, fingerprint, code, options, stored }) {
      const index = games.findIndex(({ name, layout }) => name === game && layout.fingerprint === fingerprint);
      const definition =
        definitions[index] ??
        fail(
          "bad_definition",
          `The Web Worker was not given this definition of ${game}. Pass it to serveThreadedClient.`,
        );
      for (const [key, text] of stored) if (!storedItems.has(key)) storedItems.set(key, text);
      const { signal } = requests.set(request, new AbortController()).get(request)!;
      const onStatus = (status: QueueStatus): void => channel.notify("queueStatus", request, status);
      const given = { ...options, signal };
      try {
        let match: Match;
        if (method === "queue") match = await client.queue(definition, { ...given, onStatus });
        else if (method === "join" || method === "watch") match = await client[method](definition, code!, given);
        else match = await client[method](definition, given);
        return [adopt(match), sessionOf(match).pass.returning === true];
      } finally {
        requests.delete(request);
      }
    },
    abort: (request) => requests.get(request)?.abort(),
    rematch: async (number) => adopt(await publishers.get(number)!.match.rematch()),
    async command(number, index, payload) {
      const publisher = publishers.get(number)!;
      try {
        await publisher.session.command(index, payload);
      } finally {
        publisher.publish();
      }
    },
    setInput: (number, changes) => publishers.get(number)?.session.setInput(changes),
    press: (number, index, tickOnScreen) => publishers.get(number)?.session.queuePress(index, tickOnScreen),
    checkLink: (number) => publishers.get(number)?.session.checkLink(),
    quit: (number, givesUpSeat) => publishers.get(number)?.session.quit(givesUpSeat),
    tune(number, tuning) {
      const match = publishers.get(number)?.match;
      if (match) workerDevtools.tune?.(match, ...tuning);
      return workerDevtools.tune !== undefined;
    },
    acknowledge: (number, count, hidden) => publishers.get(number)?.acknowledge(count, hidden),
    forget: (number) => void publishers.delete(number),
  };
  const channel: Channel<PageSide> = openChannel(port, side);
}

/**
 * Runs in a Web Worker, and plays the matches of the page's `createThreadedClient`: their sockets, prediction and
 * lockstep simulation. Give it each game that the page plays, or for lockstep its rules.
 * Call it before the script's first `await`, or the page's first messages are lost.
 *
 * @example
 * serveThreadedClient(rules);
 */
export function serveThreadedClient(definitions: Definition | readonly Definition[], port: ThreadPort = self): void {
  serve([definitions].flat(), port, clientWithStores);
}
