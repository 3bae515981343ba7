import { fail } from "../../src/core/errors.ts";
import type { Definition } from "../../src/core/game/definition.ts";
import type { Game } from "../../src/core/game/game.ts";
import type { Rules } from "../../src/core/game/rules.ts";
import type { Pass } from "../../src/core/protocol/messages.ts";
import { checkChoice } from "../../src/core/schema/check-choice.ts";
import { environmentOf } from "../connection/environment.ts";
import { queryOf, request } from "../connection/http.ts";
import { claimIdentity } from "../connection/identity.ts";
import type { Store } from "../connection/ports.ts";
import { onceResolved } from "../connection/server-address.ts";
import { storeOf } from "../connection/storage.ts";
import type { Client, ClientOptions, JoinOptions, QueueOptions } from "./client.ts";
import type { Match } from "./match.ts";
import { gameOf, openMatch } from "./open-match.ts";
import { createSearches } from "./queue-searches.ts";
import { type QueueServer, aborted } from "./queue-wait.ts";

/** A code that is empty or all dots would change the route, so it is sent as "-", which the server refuses. */
export const matchPath = (code: string, action: string): string =>
  `matches/${encodeURIComponent(code).replace(/^\.*$/, "-")}/${action}`;

/**
 * Connects to an edgetick server as one player. It sends nothing until a method is called.
 *
 * @example
 * const client = createClient("http://localhost:8787", { name: "Ada" });
 * const match = await client.quickPlay(game);
 */
export function createClient(url: string | URL, settings: ClientOptions = {}): Client {
  return clientWithStores(url, settings, storeOf);
}

/** Makes a request as the client's player. `path` is under the game's URL, and `extra` goes into the body. */
type Call = <Answer>(method: string, definition: Definition, path: string, extra?: object) => Promise<Answer>;

/** `openMatch`, or something in its place that also makes requests of its own. */
export type MatchOpener = (...given: [...Parameters<typeof openMatch>, call: Call]) => Promise<Match>;

/** As `createClient`, with the storage given. A Web Worker has none, so its `storeAt` uses the page's. */
export function clientWithStores(
  url: string | URL,
  settings: ClientOptions,
  storeAt: typeof storeOf,
  opener: MatchOpener = openMatch,
): Client {
  const { name, region, identity, token: given } = settings;
  checkChoice({ identity }, "identity", ["tab", "device", "client", "auto"]);
  const server = onceResolved(url, (base) => {
    // `at` is the newest built-in that the client needs. docs/limits.md names the oldest browsers.
    if (!globalThis.WebSocket || ![].at)
      fail("unsupported", "edgetick needs WebSocket, in Node 22, Safari 15.4, Chrome 93, Firefox 92 or later.");
    return { base, scope: claimIdentity(identity, base) };
  });
  let guest: Promise<string> | undefined;
  /**
   * Joins run one at a time and wait for earlier leaves, so that a late leave cannot give up the
   * seat of a newer join.
   */
  let joining: Promise<unknown> = Promise.resolve();
  let closing: Promise<unknown> | undefined;
  const joinSearch = createSearches();

  const storeFor = async (address: string): Promise<Store> => storeAt(await server().scope, `edgetick:${address}`);

  async function renewGuest(): Promise<string> {
    const { base } = server();
    const stored = await storeFor(base);
    // Sending the stored token renews it: the same player, with a later expiry.
    const answer = await request<{ token: string }>("POST", `${base}guests`, stored.get());
    stored.set(answer.token);
    return answer.token;
  }

  async function token(): Promise<string> {
    if (given) return typeof given === "string" ? given : given();
    return (guest ??= renewGuest().catch((error: unknown) => {
      guest = undefined;
      throw error;
    }));
  }

  const urlOf = (definition: Definition, path: string): string =>
    `${server().base}games/${gameOf(definition).name}/${path}`;

  async function call<Answer>(method: string, definition: Definition, path: string, extra?: object): Promise<Answer> {
    const { version, fingerprint } = gameOf(definition);
    const body = extra && { name: name ?? undefined, region, version, fingerprint, ...extra };
    return request(method, urlOf(definition, path), await token(), body);
  }

  const replay = (definition: Definition, code: string): Promise<Uint8Array<ArrayBuffer>> =>
    call("GET", definition, matchPath(code, "replay?format=2"));

  async function open(definition: Definition, pass: Pass, data: unknown): Promise<Match> {
    const address = urlOf(definition, matchPath(pass.code, "socket")).replace("http", "ws");
    const environment = environmentOf(address, await storeFor(address), (closed) => {
      closing = Promise.all([closing, closed]).then(() => {});
    });
    const services = {
      rematch: () => enter(definition, matchPath(pass.code, "rematch"), { data }),
      replay: () => replay(definition, pass.code),
    };
    return opener(definition as Game | Rules, pass, environment, services, call);
  }

  function enter<G extends Definition>(
    definition: G,
    path: string,
    { signal, ...extra }: JoinOptions<G> = {},
  ): Promise<Match<G>> {
    return new Promise((resolve, reject) => {
      const abort = (): void => reject(aborted());
      if (signal?.aborted) return abort();
      signal?.addEventListener("abort", abort);
      const join = async (): Promise<void> => {
        await Promise.all([token(), closing]);
        if (signal?.aborted) return;
        // A request that was sent may take a seat even if it is aborted, so it is completed and the seat is then left.
        const pass = await call<Pass>("POST", definition, path, extra);
        // An aborted join does not give up a seat that the player already had.
        if (signal?.aborted && pass.returning) return;
        const match = await open(definition, pass, extra.data);
        if (!signal?.aborted) resolve(match as unknown as Match<G>);
        else if (pass.returning) match.disconnect();
        else match.leave();
      };
      joining = joining
        .then(join)
        .catch(reject)
        .then(() => signal?.removeEventListener("abort", abort));
    });
  }

  function queue<G extends Definition>(definition: G, options: QueueOptions = {}): Promise<Match<G>> {
    const { name: queueName, signal: _signal, onStatus: _onStatus, ...criteria } = options;
    const queueServer: QueueServer = {
      async enter(requeue) {
        await closing;
        return call("PUT", definition, "queue", { ...criteria, queue: queueName, requeue });
      },
      ask: (method, wait) => call(method, definition, `queue${queryOf(wait)}`),
      open: (pass) => open(definition, pass, options.data),
    };
    return joinSearch(gameOf(definition).name, queueServer, options) as unknown as Promise<Match<G>>;
  }

  return {
    quickPlay: (game, options) => enter(game, "quick-play", options),
    create: (game, options) => enter(game, "matches", options),
    join: (game, code, options) => enter(game, matchPath(code, "join"), options),
    watch: (game, code, options) => enter(game, matchPath(code, "watch"), options),
    list: async (game, options) => request("GET", urlOf(game, `matches${queryOf({ region, ...options })}`)),
    leaderboard: async (game, options = {}) => request("GET", urlOf(game, `leaderboard${queryOf(options)}`)),
    history: (game, options = {}) => call("GET", game, `history${queryOf(options)}`),
    matches: (game, options = {}) => call("GET", game, `seats${queryOf(options)}`),
    queue,
    replay,
    token,
  };
}
