import { EdgetickError } from "../../src/core/errors.ts";
import type { Definition } from "../../src/core/game/definition.ts";
import type { Game } from "../../src/core/game/game.ts";
import type { Client, ClientOptions, QueueOptions } from "../api/client.ts";
import { createClient } from "../api/create-client.ts";
import { createMatchFacade } from "../api/match-facade.ts";
import type { Match } from "../api/match.ts";
import { gameOf } from "../api/open-match.ts";
import { aborted } from "../api/queue-wait.ts";
import { reportError, setTimer } from "../connection/environment.ts";
import { claimIdentity } from "../connection/identity.ts";
import { onResume } from "../connection/page-resume.ts";
import { onceResolved } from "../connection/server-address.ts";
import { type StorageScope, storeOf } from "../connection/storage.ts";
import { keyOfMatch } from "../session/internals.ts";
import { type Channel, type ThreadPort, openChannel, plainCopy } from "./channel.ts";
import { workerControls } from "./controls.ts";
import type { JoinRequest, PageSide, Update, WorkerSide } from "./messages.ts";
import { Mirror, type PageEnvironment } from "./mirror.ts";

/** A match's stored items have keys that start with its socket's address. */
const MATCH_KEY_PREFIX = "edgetick:ws";
/** Long enough for a worker's script to download on a slow link. A later join tries again. */
const WORKER_START_MS = 20_000;

/** The guest's items, under the keys that the worker knows them by, which have no suffix. */
function storedItems({ area, suffix }: StorageScope): JoinRequest["stored"] {
  try {
    return Object.entries<string>(area ? window[area] : {}).flatMap(([key, text]) => {
      const bare = key.split("#")[0]!;
      return key.startsWith(MATCH_KEY_PREFIX) && key === bare + suffix ? [[bare, text] as const] : [];
    });
  } catch {
    return [];
  }
}

/** The page's side of a port. `own` gives the identity, and makes the requests that open no match. */
export function attach(
  port: ThreadPort,
  own: Client,
  url: string | URL,
  settings: ClientOptions,
  page: PageEnvironment,
): Client {
  const { name, region, identity } = settings;
  const games = new Map<string, Game>();
  const matches = new Map<number, { readonly mirror: Mirror; readonly match: Match }>();
  const statusListeners = new Map<number, QueueOptions["onStatus"]>();
  // A closed match can still ask for a rematch, so the worker keeps it for as long as the page does.
  const closedMatches = new FinalizationRegistry((number: number) => channel.notify("forget", number));
  let lastMatch = 0;
  let lastRequest = 0;

  function openMirror(number: number, game: Game, first: Update): void {
    const mirror = new Mirror(game, number, channel, page);
    mirror.receive(first);
    if (mirror.status === "closed") return channel.notify("forget", number);
    const match = createMatchFacade(mirror, {
      rematch: async () => matches.get(await channel.call("rematch", number))!.match,
      replay: () => own.replay(game, mirror.room.code),
    });
    matches.set(number, { mirror, match });
    workerControls.set(keyOfMatch(match), { game, tune: (...tuning) => channel.call("tune", number, tuning) });
    match.onStatus((status) => {
      if (status !== "closed") return;
      matches.delete(number);
      closedMatches.register(mirror, number);
    });
  }

  const side: PageSide = {
    token: () => own.token(),
    store: (key, text) => void server().scope.then((scope) => storeOf(scope, key).set(text)),
    queueStatus: (request, status) => statusListeners.get(request)?.(status),
    update(number, game, update) {
      if (number > lastMatch) openMirror((lastMatch = number), games.get(game)!, update);
      else matches.get(number)?.mirror.receive(update);
    },
  };
  const channel: Channel<WorkerSide> = openChannel(port, side);
  // A relative address is resolved here, since the worker has a location of its own.
  const server = onceResolved(url, (base) => ({
    served: channel
      .call("configure", new URL("..", base).href, { name, region })
      .catch((error: Error) => channel.fail(error)),
    scope: claimIdentity(identity, base),
  }));
  port.addEventListener("error", (event) => {
    // Once the worker has opened a match, an error event is only an uncaught throw, which the browser has logged.
    if (lastMatch > 0) return;
    const reason = (event as ErrorEvent).message || "its script did not load";
    channel.fail(new EdgetickError("unreachable", `The Web Worker failed: ${reason}.`));
  });

  /**
   * Waits for the worker's first answer.
   * One that never calls `serveThreadedClient` stays silent, so this has a deadline.
   */
  function whenServed(signal: AbortSignal | undefined): Promise<void> {
    const { served, scope } = server();
    return new Promise((resolve, reject) => {
      const problem = "The Web Worker has not answered. Call serveThreadedClient in it, before any await.";
      const timer = setTimeout(() => settle(new EdgetickError("unreachable", problem)), WORKER_START_MS);
      const abort = (): void => settle(aborted());
      function settle(error?: Error): void {
        clearTimeout(timer);
        signal?.removeEventListener("abort", abort);
        if (error) reject(error);
        else resolve();
      }
      signal?.addEventListener("abort", abort);
      void Promise.all([served, scope]).then(() => settle());
    });
  }

  async function enter<G extends Definition>(
    method: JoinRequest["method"],
    definition: G,
    { signal, onStatus, data, ...options }: QueueOptions = {},
    code?: string,
  ): Promise<Match<G>> {
    const game = gameOf(definition);
    const request = ++lastRequest;
    const abort = (): void => channel.notify("abort", request);
    if (!signal?.aborted) await whenServed(signal);
    const scope = await server().scope;
    if (signal?.aborted) throw aborted();
    games.set(game.name, game);
    statusListeners.set(request, onStatus);
    signal?.addEventListener("abort", abort);
    try {
      const join = {
        method,
        game: game.name,
        fingerprint: game.fingerprint,
        code,
        // `data` is copied as it would be sent, so that a `toJSON` runs and a function is dropped.
        options: { ...plainCopy(options), ...(JSON.parse(JSON.stringify({ data })) as object) },
        stored: storedItems(scope),
      };
      const [number, returning] = await channel.call("enter", request, join);
      const match = matches.get(number)?.match;
      // The signal may abort while the answer is on its way. A queue's match is returned even so, as without a worker.
      if (match && (!signal?.aborted || method === "queue")) return match as unknown as Match<G>;
      // An aborted join does not give up a seat that the player already had.
      if (returning) match?.disconnect();
      else match?.leave();
      throw match ? aborted() : new EdgetickError("closed", "The match closed as it was joined.");
    } finally {
      statusListeners.delete(request);
      signal?.removeEventListener("abort", abort);
    }
  }

  return {
    ...own,
    quickPlay: (game, options) => enter("quickPlay", game, options),
    create: (game, options) => enter("create", game, options),
    join: (game, code, options) => enter("join", game, options, code),
    watch: (game, code, options) => enter("watch", game, options, code),
    queue: (game, options) => enter("queue", game, options),
  };
}

/**
 * As `createClient`, but each match runs in a Web Worker that has called `serveThreadedClient`, and
 * the page only draws.
 * Pass the game to its methods, even in lockstep: the rules stay in the worker. Give each client a worker of its own.
 *
 * @example
 * const client = createThreadedClient(new Worker("game.worker.js", { type: "module" }), location.origin);
 * const match = await client.quickPlay(game);
 */
export function createThreadedClient(worker: ThreadPort, url: string | URL, settings: ClientOptions = {}): Client {
  return attach(worker, createClient(url, settings), url, settings, {
    now: () => performance.now(),
    setTimer,
    onResume,
    reportError,
    isHidden: () => globalThis.document?.hidden === true,
  });
}
