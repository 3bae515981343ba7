// What the routes and the matches may ask of the registry's two indexes, and which shard holds what.
// Method names and keys cross versions during a deploy, so they keep their spelling. Every call is safe to repeat.
import type { MatchKind, MatchUpdate, SeatedMatch } from "../../match/registry/entries.ts";
import type { Page } from "../answers.ts";
import type { RpcResult } from "../rpc.ts";
import { shardOf } from "../storage/sharded-table.ts";

/** Both counts are part of the stored format. A page of matches or of bans costs one call to each shard. */
export const MATCH_SHARDS = 16;
export const PLAYER_SHARDS = 32;

/** A shard is a Lobby object whose name is one of these and a number. No game's name starts with a slash. */
export const MATCH_INDEX = "/matches/";
export const PLAYER_INDEX = "/players/";

export const matchShardOf = (code: string): number => shardOf(code, MATCH_SHARDS);
export const playerShardOf = (player: string): number => shardOf(player, PLAYER_SHARDS);

/** A live match, as an operator sees it. */
export interface LiveMatch {
  readonly code: string;
  readonly phase: "waiting" | "playing";
  readonly kind: MatchKind;
  /** The queue that made it. */
  readonly queue: string | null;
  /** `"world"` for a match of the worldwide queue. */
  readonly region: string;
  /** Seats held or reserved by people. */
  readonly players: number;
  readonly spectators: number;
  readonly hostName: string | null;
  readonly createdAtMs: number;
  readonly ageMs: number;
}

export interface MatchFilter {
  readonly phase?: LiveMatch["phase"] | undefined;
  readonly region?: string | undefined;
  readonly kind?: MatchKind | undefined;
  /** Part of a code or of a seated player's name, in any case. */
  readonly search?: string | undefined;
}

export interface GameTotals {
  readonly game: string;
  readonly matches: number;
  /** How many of the matches have started. */
  readonly playing: number;
  readonly players: number;
  readonly spectators: number;
}

export interface Ban {
  readonly player: string;
  readonly reason: string;
  readonly sinceMs: number;
  /** Null for a ban with no end. */
  readonly untilMs: number | null;
}

export interface MatchRef {
  readonly game: string;
  readonly code: string;
}

/** A match that a player is entering. `name` is the one under which they ask for a seat. */
export interface EnteredMatch extends MatchRef {
  readonly name?: string | undefined;
}

/** A match that may store a player, with their names there. It may have forgotten those itself. */
export interface StoringMatch extends MatchRef {
  readonly names: readonly string[];
}

export interface MatchIndexService {
  /** Lists a match, or drops it if it has ended. */
  updateMatch(game: string, update: MatchUpdate): Promise<void>;
  /** Up to `limit` matches whose `sortKeyOf` is below `before`, newest first. */
  findMatches(game: string, filter: MatchFilter, before: string, limit: number): LiveMatch[];
  /** It reads one row for each game, however many matches there are. */
  matchTotals(): GameTotals[];
}

export interface PlayerIndexService {
  /** Records that a player is about to enter a match, or refuses with `"banned"` or `"too_many_matches"`. */
  enterMatch(player: string, match: EnteredMatch): Promise<RpcResult<void>>;
  /** Records a player who is in a match already, and gives their ban. */
  recordMatch(player: string, match: MatchRef): Promise<Ban | null>;
  /** Drops the record of a match that has deleted itself. */
  releaseMatch(player: string, match: MatchRef): void;
  /** The live matches in which the player holds a seat, last joined first. Each is confirmed with its match. */
  seatedMatches(player: string, game: string, before: number, limit: number): Promise<RpcResult<Page<SeatedMatch>>>;
  /** Every match that may still store the player, in any game. */
  matchesStoring(player: string): StoringMatch[];
  /** Erases the player's records of these matches. Their ban stays. */
  eraseMatches(player: string, matches: readonly MatchRef[]): void;
  /** Stores the ban, and answers when the player's places are closed. Those out of reach are tried again. */
  ban(player: string, reason: string, untilMs: number | null): Promise<void>;
  /** Keeps a forgotten player's ban in force under a hash of their id, without its reason. It is no longer listed. */
  concealBan(player: string): void;
  unban(player: string): Promise<void>;
  banOf(player: string): Ban | null;
  /** Up to `limit` bans in force, of the players whose ids sort after `after`. */
  listBans(after: string, limit: number): Ban[];
}

/** The form of what `sortKeyOf` gives. */
export const SORT_KEY = /^\d{15}[0-9A-Z]{1,16}$/;

/** Orders matches by age, and serves as a page's cursor. */
export function sortKeyOf({ createdAtMs, code }: Pick<LiveMatch, "createdAtMs" | "code">): string {
  return `${String(Math.floor(createdAtMs)).padStart(15, "0")}${code}`;
}
