// createServer's options, checked and with their defaults filled in.
import { fail } from "../core/errors.ts";
import type { Backend } from "../core/game/backend.ts";
import type { Rules } from "../core/game/rules.ts";
import { MemoryPool } from "../match/memory/memory-pool.ts";
import type { MatchSettings } from "../match/ports.ts";
import { type HostedGame, hostGame } from "../matchmaking/queue-settings.ts";
import { checkKeys, checkNumber, need } from "../matchmaking/settings.ts";
import { type IceServerSource, iceServerSourceOf } from "./ice-servers.ts";
import type { Limits, ServerOptions } from "./options.ts";

export interface Config {
  readonly games: ReadonlyMap<string, HostedGame>;
  readonly backends: ReadonlyMap<string, Backend>;
  readonly authenticate: ServerOptions["authenticate"];
  readonly guests: boolean;
  /** Null when any origin is allowed. */
  readonly allowsOrigin: ((origin: string) => boolean) | null;
  readonly onResult: ServerOptions["onResult"];
  readonly onEvent: ServerOptions["onEvent"];
  readonly iceServers: IceServerSource;
  readonly limits: Required<Limits>;
  readonly match: MatchSettings & { readonly alarmPerTick: boolean };
}

const DAY_MS = 86_400_000;

const DEFAULT_LIMITS: Required<Limits> = {
  bodyBytes: 16_384,
  requestsPerMinutePerAddress: 6_000,
  requestsPerMinutePerPlayer: 300,
  createsPerMinutePerAddress: 600,
};

const KEYS = [
  "games",
  "backends",
  "queues",
  "authenticate",
  "guests",
  "origins",
  "onResult",
  "onEvent",
  "iceServers",
  "admin",
  "limits",
  "alarmPerTick",
  "replayKeepDays",
] satisfies (keyof ServerOptions)[];

function hostGames({ games, queues = {} }: ServerOptions): Map<string, HostedGame> {
  need(Array.isArray(games) && games.length > 0, "games", "must list at least one result of defineRules");
  const hosted = new Map<string, HostedGame>();
  games.forEach((rules: Rules | undefined, index) => {
    need(
      rules?.hooks && rules.game,
      `games[${index}]`,
      "must be rules. Pass the result of defineRules, not of defineGame",
    );
    const { name } = rules.game;
    need(!hosted.has(name), "games", `has two games named "${name}"`);
    hosted.set(name, hostGame(rules, Object.hasOwn(queues, name) ? queues[name] : undefined));
  });
  checkKeys("queues", queues, [...hosted.keys()]);
  return hosted;
}

function backendsByGame({ games, backends = [] }: ServerOptions): Map<string, Backend> {
  need(Array.isArray(backends), "backends", "must be a list");
  const byGame = new Map<string, Backend>();
  backends.forEach((backend: Backend | undefined, index) => {
    need(backend?.rules && backend.hooks, `backends[${index}]`, "must be the result of defineBackend");
    const { name } = backend.rules.game;
    need(games.includes(backend.rules), `backends[${index}]`, `is for rules of "${name}" that are not among the games`);
    need(!byGame.has(name), "backends", `has two for "${name}"`);
    byGame.set(name, backend);
  });
  for (const { game, backendLayout } of games) {
    const isServed = backendLayout.calls.length === 0 || byGame.has(game.name);
    need(isServed, "backends", `has none for "${game.name}", which declares calls. Pass the result of defineBackend`);
  }
  return byGame;
}

function originTest(origins: ServerOptions["origins"]): Config["allowsOrigin"] {
  if (origins === undefined) return null;
  if (typeof origins === "function") return origins;
  need(Array.isArray(origins), "origins", "must be a list or a function");
  if (origins.includes("*")) return null;
  const allowed = origins.map((origin: string) => {
    const url = URL.parse(origin);
    const isOrigin = url?.host && !url.host.includes("*") && ["", "/"].includes(url.pathname);
    need(
      isOrigin,
      `origins has "${origin}", which`,
      'is not an origin such as "https://example.com". For a pattern, give a function',
    );
    return `${url.protocol}//${url.host}`;
  });
  return (origin) => allowed.includes(origin);
}

/** Throws "bad_config", naming the setting. `entropy` gives matches their unguessable 32-bit integers. */
export function configure(options: ServerOptions, entropy: () => number): Config {
  checkKeys("its argument", options, KEYS);
  const { authenticate, onResult, onEvent, guests = !authenticate, alarmPerTick = false, replayKeepDays = 7 } = options;
  for (const [name, hook] of Object.entries({ authenticate, onResult, onEvent })) {
    need(hook === undefined || typeof hook === "function", name, "must be a function");
  }
  for (const [name, flag] of Object.entries({ guests, alarmPerTick }))
    need(typeof flag === "boolean", name, "must be true or false");
  const isAdmin = options.admin === undefined || "install" in Object(options.admin);
  need(isAdmin, "admin", 'must be the result of createAdmin(), from "edgetick/admin"');
  need(guests || authenticate, "guests", "is false and there is no authenticate, so nobody could play");
  checkKeys("limits", options.limits ?? {}, Object.keys(DEFAULT_LIMITS));
  const limits = { ...DEFAULT_LIMITS };
  for (const name of Object.keys(limits) as (keyof Limits)[]) {
    limits[name] = checkNumber(`limits.${name}`, options.limits?.[name] ?? limits[name], 1, Infinity);
  }
  return {
    games: hostGames(options),
    backends: backendsByGame(options),
    iceServers: iceServerSourceOf(options.iceServers),
    allowsOrigin: originTest(options.origins),
    match: {
      alarmPerTick,
      entropy,
      memory: new MemoryPool(),
      replayKeepMs: Math.round(checkNumber("replayKeepDays", replayKeepDays, 0, 36_500) * DAY_MS),
    },
    authenticate,
    guests,
    onResult,
    onEvent,
    limits,
  };
}

export function hostedGame({ games }: Config, name: string): HostedGame {
  const hosted = games.get(name);
  if (hosted) return hosted;
  const hosts = [...games.keys()].join(", ");
  return fail("unknown_game", `This server has no game "${name.slice(0, 64)}". Its createServer lists ${hosts}.`);
}
