import { EdgetickError } from "../../src/core/errors.ts";
import type { Definition } from "../../src/core/game/definition.ts";
import type { Game } from "../../src/core/game/game.ts";
import type { Rules } from "../../src/core/game/rules.ts";
import type { Client, ClientOptions, QueueOptions } from "../api/client.ts";
import { baseOf, createClient } from "../api/create-client.ts";
import type { Match } from "../api/match.ts";
import { gameOf } from "../api/open-match.ts";
import { aborted } from "../api/queue-wait.ts";
import { storeOf } from "../connection/environment.ts";
import { type Channel, type ThreadPort, openChannel, plainCopy } from "./channel.ts";
import type { JoinRequest, PageSide, WorkerSide } from "./messages.ts";
import { Mirror, type PageEnvironment } from "./mirror.ts";

/** A match's client keeps its items under its socket's address. */
const MATCH_KEY_PREFIX = "edgetick:ws";
/** Long enough for a worker's script to download on a slow link. A later join tries again. */
const WORKER_START_MS = 20_000;

type Area = Parameters<typeof storeOf>[0];
type Page = Omit<PageEnvironment, "rematch" | "replay">;

function storedItems(area: Area): JoinRequest["kept"] {
  try {
    return area ? Object.entries<string>(window[area]).filter(([key]) => key.startsWith(MATCH_KEY_PREFIX)) : [];
  } catch {
    return [];
  }
}

/** The page's side of a port. `own` gives the identity, and makes the requests that open no match. */
export function attach(port: ThreadPort, own: Client, url: string, settings: ClientOptions, page: Page): Client {
  const { name, region, identity } = settings;
  const area = identity === "client" ? null : identity === "device" ? "localStorage" : "sessionStorage";
  const games = new Map<string, Game>();
  const mirrors = new Map<number, Mirror>();
  const statusListeners = new Map<number, QueueOptions["onStatus"]>();
  // A closed match can still ask for a rematch, so the worker keeps it for as long as the page does.
  const closedMatches = new FinalizationRegistry((number: number) => channel.notify("forget", number));
  let lastMatch = 0;
  let lastRequest = 0;

  function mirrorFor(number: number, game: Game): Mirror {
    const mirror: Mirror = new Mirror(game, number, channel, {
      ...page,
      rematch: async () => mirrors.get(await channel.call("rematch", number))!.match,
      replay: () => own.replay(game, mirror.match.code),
    });
    mirror.match.onStatus((status) => {
      if (status !== "closed") return;
      mirrors.delete(number);
      closedMatches.register(mirror, number);
    });
    return mirror;
  }

  const side: PageSide = {
    token: () => own.token(),
    keep: (key, text) => storeOf(area, key).set(text),
    queueStatus: (request, status) => statusListeners.get(request)?.(status),
    update(number, game, update) {
      if (number > lastMatch) mirrors.set((lastMatch = number), mirrorFor(number, games.get(game)!));
      mirrors.get(number)?.receive(update);
    },
  };
  const channel: Channel<WorkerSide> = openChannel(port, side);
  const served = channel.call("configure", url, { name, region }).catch((error: Error) => channel.fail(error));
  port.addEventListener("error", (event) => {
    // Once the worker has spoken, an error there is one uncaught throw, which the browser has already shown.
    if (lastMatch > 0) return;
    const reason = (event as ErrorEvent).message || "its script did not load";
    channel.fail(new EdgetickError("unreachable", `The Web Worker failed: ${reason}.`));
  });

  /** A worker that does not serve says nothing at all, so only a deadline can tell. */
  function whenServed(signal: AbortSignal | undefined): Promise<void> {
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
      void served.then(() => settle());
    });
  }

  async function enter<G extends Definition>(
    way: JoinRequest["way"],
    definition: G,
    { signal, onStatus, ...options }: QueueOptions = {},
    code?: string,
  ): Promise<Match<G>> {
    const game = gameOf(definition as unknown as Game | Rules);
    const request = ++lastRequest;
    const abort = (): void => channel.notify("abort", request);
    if (!signal?.aborted) await whenServed(signal);
    if (signal?.aborted) throw aborted();
    games.set(game.name, game);
    statusListeners.set(request, onStatus);
    signal?.addEventListener("abort", abort);
    try {
      const entry = {
        way,
        game: game.name,
        fingerprint: game.fingerprint,
        code,
        options: plainCopy(options),
        kept: storedItems(area),
      };
      const [number, returning] = await channel.call("enter", request, entry);
      const match = mirrors.get(number)?.match;
      // The abort and the answer can cross. A queue's match stands even so, as it does without a worker.
      if (match && (!signal?.aborted || way === "queue")) return match as unknown as Match<G>;
      // A seat that the player already had is not this join's to give up.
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
 * As `createClient`, but each match runs in a Web Worker that has called `serveThreadedClient`, and the page only draws.
 * Pass the game to its methods, even in lockstep: the rules stay in the worker. Give each client a worker of its own.
 *
 * @example
 * const client = createThreadedClient(new Worker("game.worker.js", { type: "module" }), location.origin);
 * const match = await client.quickPlay(game);
 */
export function createThreadedClient(worker: ThreadPort, url: string | URL, settings: ClientOptions = {}): Client {
  // A relative address is resolved here, since the worker has a location of its own.
  return attach(worker, createClient(url, settings), new URL("..", baseOf(url)).href, settings, {
    now: () => performance.now(),
    reportError: (error) => (globalThis.reportError ?? console.error)(error),
    isHidden: () => globalThis.document?.hidden === true,
  });
}
