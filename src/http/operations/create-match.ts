// Makes a match for the author's own code, such as a tournament's.
import { fail } from "../../core/errors.ts";
import type { Definition, GivenOptions, Team } from "../../core/game/definition.ts";
import type { Rules } from "../../core/game/rules.ts";
import { refuseUnknownSettings } from "../../core/game/unknown-settings.ts";
import type { Plain } from "../../core/schema/pack.ts";
import type { NamedPlayer } from "../../match/ports.ts";
import { botFillOf } from "../../match/room/seating.ts";
import { newCode } from "../../matchmaking/codes.ts";
import { wholeOptions } from "../../matchmaking/game-options.ts";
import type { HostedGame } from "../../matchmaking/queue-settings.ts";
import { REGIONS, type Region, nearestRegion } from "../../matchmaking/regions.ts";
import { valueOf } from "../../matchmaking/rpc.ts";
import { MAX_ID_LENGTH } from "../identity.ts";
import { displayName } from "../../match/room/names.ts";
import type { HttpPorts } from "../ports.ts";

/** Time to tell the players, and for them to open the page. */
const DEFAULT_HOLD_SECONDS = 600;
/** As long as a match that nobody opens is kept in any case. */
const MAX_HOLD_SECONDS = 30 * 86_400;

export interface MatchPlan<G extends Definition = Definition> {
  readonly options?: GivenOptions<G> | undefined;
  /** The only players who may sit, in the order of their seats. Without it, anyone with the code may. */
  readonly players?:
    | readonly {
        /** As `authenticate` or a hook gave it. */
        readonly id: string;
        /** Replaces the name that the player comes with. */
        readonly name?: string | null | undefined;
        /** Defaults to the smallest. */
        readonly team?: Team<G> | null | undefined;
      }[]
    | undefined;
  /** How long the match waits for `players`, or without them for its first player. Default 600, at most 30 days. */
  readonly holdSeconds?: number | undefined;
  /** Whether the match is listed. Without `players`, it also takes `quickPlay` players. Default false. */
  readonly public?: boolean | undefined;
  /** Where the match runs and is listed. By default it runs near the calling Worker, and is listed in `"enam"`. */
  readonly region?: Region | undefined;
}

function need(holds: unknown, path: string, problem: string, code = "bad_value"): asserts holds {
  if (!holds) fail(code, `server.create: ${path} ${problem}.`);
}

function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function checkKeys(path: string, given: unknown, keys: readonly string[]): void {
  need(isObject(given), path, `must be an object, with ${keys.join(", ")}`);
  refuseUnknownSettings("bad_value", given, keys, (key) => `server.create: ${path} has no "${key}"`);
}

function checkPlayers(rules: Rules, players: NonNullable<MatchPlan["players"]>): void {
  const { name: game, seats, teams } = rules.game;
  need(Array.isArray(players as unknown), "players", "must be a list of { id, name, team }");
  const least = botFillOf(rules) >= seats.min ? 1 : Math.max(1, seats.min);
  const isFitting = players.length >= least && players.length <= seats.max;
  need(isFitting, "players", `has ${players.length}, and ${game} takes from ${least} to ${seats.max}`);
  for (const [index, player] of players.entries()) {
    const path = `players[${index}]`;
    checkKeys(path, player, ["id", "name", "team"]);
    const { id, name, team = null } = player;
    const isId = typeof id === "string" && id !== "" && id.length <= MAX_ID_LENGTH;
    need(isId, `${path}.id`, `must be a player's id: a string of 1 to ${MAX_ID_LENGTH} characters`);
    const first = players.findIndex((other) => other.id === id);
    need(first === index, `${path}.id`, `is the same as that of players[${first}]`);
    need(typeof (name ?? "") === "string", `${path}.name`, "must be a string");
    const problem = `is not a team of ${game}. It has ${teams.join(", ") || "none"}`;
    need(team === null || teams.includes(team), `${path}.team`, problem, "bad_team");
  }
}

/** Gives a team to each player who has none, and refuses teams with which the match could not be played. */
function lineUpOf(rules: Rules, players: NonNullable<MatchPlan["players"]>): NamedPlayer[] {
  checkPlayers(rules, players);
  const { seats, teams } = rules.game;
  const chosen = players.map(({ team }): string | null => team ?? null);
  const sizeOf = (team: string): number => chosen.filter((one) => one === team).length;
  for (const seat of chosen.keys()) chosen[seat] ??= teams.toSorted((a, b) => sizeOf(a) - sizeOf(b))[0] ?? null;
  const teamSize = Math.ceil(seats.max / teams.length);
  for (const team of teams)
    need(
      sizeOf(team) <= teamSize,
      "players",
      `has ${sizeOf(team)} on ${team}, and a team takes ${teamSize}`,
      "bad_team",
    );
  const sides = new Set(chosen).size + Math.max(0, botFillOf(rules) - players.length);
  need(sides >= Math.min(teams.length, seats.min, 2), "players", "are all on one team, with no opponent", "bad_team");
  return players.map(({ id, name }, seat) => ({
    player: id,
    ...(typeof name === "string" && { name: displayName(name, id) }),
    team: chosen[seat] ?? null,
  }));
}

/** Resolves once the match is stored. */
export async function createMatch(
  { services, entropy, checkServices }: HttpPorts,
  { rules, edition }: HostedGame,
  plan: MatchPlan = {},
): Promise<{ code: string }> {
  checkKeys("its second argument", plan, ["options", "players", "holdSeconds", "public", "region"]);
  const { options = {}, players, holdSeconds = DEFAULT_HOLD_SECONDS, public: isPublic = false, region: hint } = plan;
  const isHold = typeof holdSeconds === "number" && holdSeconds >= 1 && holdSeconds <= MAX_HOLD_SECONDS;
  need(isHold, "holdSeconds", `must be a number from 1 to ${MAX_HOLD_SECONDS}`);
  need(typeof isPublic === "boolean", "public", "must be true or false");
  need(hint === undefined || REGIONS.includes(hint), "region", `must be one of ${REGIONS.join(", ")}`);
  need(isObject(options), "options", "must be an object", "bad_options");
  const game = rules.game.name;
  const region = hint ?? nearestRegion();
  const settled = {
    game,
    options: wholeOptions(rules.game, options as Plain),
    public: isPublic,
    region,
    queue: null,
    holdMs: Math.round(holdSeconds * 1000),
    ...(players !== undefined && { lineUp: lineUpOf(rules, players) }),
  };
  checkServices();
  for (;;) {
    const code = newCode(entropy);
    const create = { ...settled, id: crypto.randomUUID(), code };
    const call = services.matchAt(game, code, hint);
    const answer = await call((match) => match.admit({ entrants: [], create, by: "code", edition }));
    if (answer.refusal?.code === "code_taken") continue;
    valueOf(answer);
    if (isPublic) await services.lobbyAt(game, region)((lobby) => lobby.hear(answer.listing!, true));
    return { code };
  }
}
