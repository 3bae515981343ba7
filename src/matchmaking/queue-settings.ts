// Turns an author's queue settings into matching rules, and checks what a player asks of them.
import { hashText } from "../core/codec/hash.ts";
import { fail, messageOf } from "../core/errors.ts";
import type { Game } from "../core/game/game.ts";
import { type Rules, isCarriable } from "../core/game/rules.ts";
import type { Plain } from "../core/schema/pack.ts";
import { editionOf } from "../match/room/edition.ts";
import { botFillOf } from "../match/room/seating.ts";
import { wholeOptions } from "./game-options.ts";
import type { MatchingRules } from "./matcher/matcher.ts";
import type { QueueRequest } from "./queue-entry.ts";
import { checkKeys, checkNumber, need } from "./settings.ts";

export interface QueueSettings {
  /** For a game with teams: the players on each. Defaults to as many as fit. */
  readonly teamSize?: number;
  /** For a game without teams: the players in a match. Defaults to `seats.max`. */
  readonly seats?: number;
  /**
   * What each player must choose, with the values allowed. Only players who chose alike meet.
   * A property that is named like one of the game's options sets that option.
   */
  readonly properties?: Readonly<Record<string, readonly (string | number | boolean)[]>>;
  /** The options of this queue's matches. */
  readonly options?: Readonly<Record<string, unknown>>;
  /** Whether results change ratings. Default true, unless players' pages may run the match. */
  readonly rated?: boolean;
  /** The season that its matches count in, such as `"2027-spring"`. Each season has its own ratings, which start afresh. */
  readonly season?: string;
  /** Whether waiting players take the empty seats of this queue's running matches. Default true with `rated: false`. */
  readonly backfill?: boolean;
  /** The largest gap in skill that a player accepts at first. Default 3; a newcomer's skill is 25. */
  readonly skillWindow?: number;
  /** How much that window widens for each second of waiting. Default 0.5. */
  readonly skillWindowPerSecond?: number;
  /** The wait after which a player is matched with other regions too. Default 30, and `Infinity` for never. */
  readonly worldwideAfterSeconds?: number;
  /** The wait after which a match starts with seats empty, for bots or backfill to take. By default it never does. */
  readonly startShortAfterSeconds?: number;
}

export interface QueueRules extends MatchingRules {
  readonly worldwideAfterMs: number;
}

export interface HostedQueue extends QueueRules {
  readonly name: string;
  readonly rated: boolean;
  /** Undefined for the season with no name. */
  readonly season?: string | undefined;
  readonly backfill: boolean;
  readonly properties: NonNullable<QueueSettings["properties"]>;
  readonly options: Plain;
}

export interface HostedGame {
  readonly rules: Rules;
  readonly queues: ReadonlyMap<string, HostedQueue>;
  readonly edition: string;
  /** Differs between two deploys whose Lobbies would seat players differently. */
  readonly deploy: string;
}

export const MAX_SEASON_LENGTH = 64;

const KEYS = [
  "teamSize",
  "seats",
  "properties",
  "options",
  "rated",
  "season",
  "backfill",
  "skillWindow",
  "skillWindowPerSecond",
  "worldwideAfterSeconds",
  "startShortAfterSeconds",
] satisfies (keyof QueueSettings)[];

/** The options of a match for players who chose these properties. */
export function optionsOf(game: Game, queue: HostedQueue, properties: QueueRequest["properties"]): Plain {
  const chosen = Object.entries(properties).filter(([name]) => game.layout.options.names.includes(name));
  return wholeOptions(game, { ...queue.options, ...Object.fromEntries(chosen) });
}

/** The largest team size at which all the game's teams are equal. A game without teams counts as one team. */
function largestSide({ seats, teams }: Game): number {
  return Math.floor(seats.max / Math.max(1, teams.length));
}

function compileQueue(rules: Rules, name: string, settings: QueueSettings): HostedQueue {
  const { game } = rules;
  const path = `queues.${game.name}.${name}`;
  need(/^[\w-]{1,64}$/.test(name), path, "must be named with 1 to 64 letters, digits, - or _");
  checkKeys(path, settings, KEYS);
  const [sizeKey, wrongKey] =
    game.teams.length > 0 ? (["teamSize", "seats"] as const) : (["seats", "teamSize"] as const);
  need(settings[wrongKey] === undefined, `${path}.${wrongKey}`, `does not suit this game's teams. Use ${sizeKey}`);
  const sideCount = Math.max(1, game.teams.length);
  const sideSize = settings[sizeKey] ?? largestSide(game);
  need(Number.isInteger(sideSize), `${path}.${sizeKey}`, "must be an integer");
  checkNumber(`${path}.${sizeKey}`, sideSize, Math.ceil(game.seats.min / sideCount), largestSide(game));
  const amount = (key: keyof QueueSettings, usual: number): number =>
    checkNumber(`${path}.${key}`, settings[key] ?? usual, 0, Infinity);

  const isTrusted = !isCarriable(rules);
  const {
    rated = isTrusted,
    backfill = settings.rated === false,
    properties = {},
    options = {},
    season = "",
  } = settings;
  const forgeable = `cannot be true with topology "${rules.hooks.topology}", because a player's page could forge the result`;
  need(isTrusted || !rated, `${path}.rated`, forgeable);
  const isName = typeof season === "string" && season.length <= MAX_SEASON_LENGTH;
  need(isName, `${path}.season`, `must be a string of up to ${MAX_SEASON_LENGTH} characters, such as "2027-spring"`);
  const botsFillTo = botFillOf(rules);
  const queue: HostedQueue = {
    name,
    rated,
    season: season || undefined,
    backfill,
    properties,
    options,
    sideCount,
    sideSize,
    minPeople: botsFillTo >= game.seats.min ? 1 : game.seats.min,
    maxUnopposed: sideCount === 1 || game.seats.min === 1 ? Infinity : botsFillTo - 1,
    // A running match cannot learn of a new party, and would rate its members against each other.
    backfillsAloneOnly: rated && sideCount === 1,
    skillWindow: amount("skillWindow", 3),
    skillWindowPerSecond: checkNumber(`${path}.skillWindowPerSecond`, settings.skillWindowPerSecond ?? 0.5, 0, 1000),
    worldwideAfterMs: amount("worldwideAfterSeconds", 30) * 1000,
    startShortAfterMs: amount("startShortAfterSeconds", Infinity) * 1000,
  };
  const choices: QueueRequest["properties"][] = [{}];
  for (const [property, values] of Object.entries(properties)) {
    const isList = Array.isArray(values) && values.length > 0;
    need(
      isList && values.every((value) => typeof value !== "object"),
      `${path}.properties.${property}`,
      "must list the values allowed",
    );
    choices.push(...values.map((value) => ({ [property]: value })));
  }
  try {
    for (const choice of choices) optionsOf(game, queue, choice);
  } catch (error) {
    fail("bad_config", `createServer: ${path} has options that the game refuses. ${messageOf(error)}`);
  }
  return queue;
}

/** Compiles a game's queues. With none declared, it gets one named "default". */
export function hostGame(rules: Rules, declared: Readonly<Record<string, QueueSettings>> | undefined): HostedGame {
  const { seats, teams } = rules.game;
  // A game gets no default queue if equal teams cannot reach its `seats.min`.
  const splits = largestSide(rules.game) * Math.max(1, teams.length) >= seats.min;
  const settings = Object.entries(declared ?? (splits ? { default: {} } : {}));
  const queues = settings.map(([name, queue]) => [name, compileQueue(rules, name, queue)] as const);
  const edition = editionOf(rules.game);
  const deploy = `${edition}:${hashText(JSON.stringify([seats, teams, queues]))}`;
  return { rules, queues: new Map(queues), edition, deploy };
}

/** The season that a player means if they name none: that of the first rated queue which has one. */
export function currentSeasonOf({ queues }: HostedGame): string {
  return [...queues.values()].find(({ rated, season }) => rated && season)?.season ?? "";
}

/** Checks a player's properties, and returns them in the order that the queue declares. Throws "bad_properties". */
export function checkProperties(queue: HostedQueue, given: QueueRequest["properties"]): QueueRequest["properties"] {
  const refuse = (problem: string): never => fail("bad_properties", `The queue "${queue.name}" ${problem}.`);
  for (const name in given)
    if (!Object.hasOwn(queue.properties, name)) refuse(`has no property ${JSON.stringify(name)}`);
  return Object.fromEntries(
    Object.entries(queue.properties).map(([name, values]) => [
      name,
      values.find((value) => value === given[name]) ??
        refuse(`needs properties.${name} to be one of ${JSON.stringify(values)}`),
    ]),
  );
}
