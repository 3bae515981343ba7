// What the routes and the other objects may ask of a Lobby and a Ledger, and how they reach one.
// Method names and keys cross versions during a deploy, so they keep their spelling. Every call is safe to repeat.
import type { Pass } from "../core/protocol/messages.ts";
import type { Plain } from "../core/schema/pack.ts";
import type { Entrant, Listing, MatchReport } from "../match/ports.ts";
import type { HistoryPage, ListedMatch, Page, QueueAnswer, Standing } from "./answers.ts";
import type { MatchService } from "./match-service.ts";
import type { QueueEntry, QueueRequest } from "./queue-entry.ts";
import type { Place, Region } from "./regions.ts";
import type { MatchIndexService, PlayerIndexService } from "./registry/services.ts";
import type { RpcResult } from "./rpc.ts";

export interface ListingFilter {
  readonly phase?: "waiting" | "playing" | undefined;
  /** Whether the match has an open seat. */
  readonly open?: boolean | undefined;
  /** The values that these options must have. */
  readonly options: Readonly<Record<string, unknown>>;
  /** Leaves out the matches that run another edition of the game. */
  readonly edition?: string | undefined;
}

/** What the Worker tells a Lobby about a request, and about itself. A Worker on edgetick 0.1.0 tells nothing. */
export interface RequestOrigin {
  /** The Worker's `HostedGame.edition`, which is also the page's. */
  readonly edition: string;
  /** The Worker's `HostedGame.deploy`. A Lobby with another one restarts, to take the newest code. */
  readonly deploy: string;
  /** The region, if the client named one. */
  readonly hint?: Region | undefined;
  /** A hash of the client's address. New matches are counted under it. */
  readonly network: string;
  /** When that address will have its whole allowance of new matches again, by the Worker's count. */
  readonly createsFullAtMs: number;
}

/** `createsFullAtMs` is the Lobby's count, so that the Worker and the Lobby spend one allowance. */
export type LobbyResult<Value> = RpcResult<Value> & { readonly createsFullAtMs?: number };

export interface LobbyService {
  /** Updates a match's listing. A queue's match is ignored unless this Lobby already lists it for backfill. */
  hear(listing: Listing, isPublic: boolean): Promise<void>;
  /** One page of the public matches whose codes sort after `after`. */
  list(filter: ListingFilter, after: string, limit: number): Page<ListedMatch>;
  /** Seats a player in an open public match with the wanted options, or in a new one. */
  quickPlay(entrant: Entrant, wanted: Plain, origin?: RequestOrigin): Promise<LobbyResult<Pass>>;
  /** Puts a player in a queue. `requeue` keeps the time already waited, after a match that never started. */
  enter(request: QueueRequest, requeue: boolean, origin?: RequestOrigin): Promise<LobbyResult<QueueAnswer>>;
  /** A player's queue status. With `hold` it is a long poll. With `id`, any other entry counts as cancelled. */
  queueNews(player: string, hold: boolean, id?: string, origin?: RequestOrigin): Promise<LobbyResult<QueueAnswer>>;
  /** Takes a player out of the queue, or answers "matched" if it is too late. With `id`, any other entry stays. */
  cancel(player: string, id?: string): Promise<RpcResult<QueueAnswer>>;
  /** Notes that a player has gone from the match `from` to its rematch `to`, so that a reload returns there. */
  followRematch(player: string, from: string, to: string): Promise<void>;
  /** Worldwide Lobby only: takes over queue entries from a region's Lobby. */
  adopt(entries: readonly QueueEntry[], deploy?: string): Promise<void>;
  /** Worldwide Lobby only: the region where a party gathers, which is the region of its first member to ask. */
  homeOfParty(key: string, region: Region): Promise<Region>;
  /** Ends the player's search, and gives the codes of the matches to which this Lobby has sent them. */
  withdraw(player: string): Promise<string[]>;
  /** Erases the player's queue entry and notes, and the hosts' names in listings that are no longer shown. */
  forget(player: string): void;
}

/** A result that holds a player, with their names in it. */
export interface PlayedMatch {
  readonly seq: number;
  readonly code: string;
  readonly matchId: string;
  readonly names: readonly string[];
}

/** The season of a history's matches, or null for all of them, and the season of its standing. */
export interface HistorySeasons {
  readonly matches: string | null;
  readonly standing: string;
}

/** A Worker on edgetick 0.1.0 names no season, and gets the season with no name. */
export interface LedgerService {
  /**
   * The key that signs guests' tokens. It is made on first use, so there is no default secret and nothing to set up.
   */
  signingKey(): string;
  /** The estimate of a player's skill that queues match on. */
  skillOf(player: string, season?: string): number;
  /** Applies a match's result once, however often it is delivered. `createdAtMs` is when the match was made. */
  record(report: MatchReport, createdAtMs?: number): Promise<void>;
  leaderboard(offset: number, limit: number, season?: string): Page<Standing>;
  /** One page of a player's matches, newest first. `before` is the cursor of the previous page, as a number. */
  history(player: string, before: number, limit: number, seasons?: HistorySeasons): HistoryPage;
  /** Leaves the player out of every later report from a match that has been made by now. */
  beginForgetting(player: string): void;
  /** Some of the results that still hold the player. */
  matchesPlayedBy(player: string, limit: number): PlayedMatch[];
  /** Puts a stand-in in the player's place in those results, and takes them out of the player's history. */
  eraseResults(player: string, seqs: readonly number[]): void;
  /** Erases the player's ratings in every season, and takes them out of the results that `onResult` has yet to get. */
  finishForgetting(player: string): void;
}

/** A service as another object sees it: every method returns a promise. */
export type Remote<Service> = {
  readonly [Name in keyof Service]: Service[Name] extends (...args: infer Args) => infer Answer
    ? (...args: Args) => Promise<Awaited<Answer>>
    : never;
};

/** Runs one call on an object. It repeats the call if the object restarts, and throws "busy" when it gives up. */
export type Caller<Service> = <Answer>(call: (service: Remote<Service>) => Promise<Answer>) => Promise<Answer>;

/** Finds objects by name. An object is made on its first use. */
export interface Services<Match extends MatchService = MatchService> {
  /** `region` says where to place the object, if this is its first use. */
  readonly matchAt: (game: string, code: string, region?: Region) => Caller<Match>;
  readonly lobbyAt: (game: string, place: Place) => Caller<LobbyService>;
  readonly ledgerAt: (game: string) => Caller<LedgerService>;
  readonly matchIndexAt: (shard: number) => Caller<MatchIndexService>;
  readonly playerIndexAt: (shard: number) => Caller<PlayerIndexService>;
}
