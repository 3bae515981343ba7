// The public types of a client: joining a match, and reading lists, ratings and past matches.
import type { AsJson } from "../../src/core/schema/json.ts";
import type { Result } from "../../src/core/game/context.ts";
import type { Definition, GivenOptions, Options, Team } from "../../src/core/game/definition.ts";
import type { Match } from "./match.ts";

/** One of Cloudflare's location hints. The server picks the nearest unless a client names one. */
export type Region = "wnam" | "enam" | "sam" | "weur" | "eeur" | "apac" | "oc" | "afr" | "me";

export interface ClientOptions {
  /** Shown to the other players. */
  readonly name?: string | null | undefined;
  /**
   * An account's token for the server's `authenticate`, or another client's `token()`.
   * A function is asked each time.
   */
  readonly token?: string | (() => string | Promise<string>) | undefined;
  /**
   * What counts as one guest: this tab (the default), this browser across visits, or this client alone.
   * With `"auto"`, each open tab is a guest of its own, and a new tab carries on as one whose tab has closed.
   */
  readonly identity?: "tab" | "device" | "client" | "auto" | undefined;
  readonly region?: Region | undefined;
}

export interface WatchOptions {
  /** Aborting rejects the join with code `"aborted"`, and gives back any seat that it had taken. */
  readonly signal?: AbortSignal | undefined;
}

export interface JoinOptions<G extends Definition = Definition> extends WatchOptions {
  /** Any JSON of up to 4,096 bytes, for the backend's `join` alone. A rematch sends it again. */
  readonly data?: unknown;
  /** The preferred team. The player gets it if it has room. */
  readonly team?: Team<G> | undefined;
}

export interface QuickPlayOptions<G extends Definition = Definition> extends JoinOptions<G> {
  /** Joins only a match with these options. A new match is created with them. */
  readonly options?: GivenOptions<G> | undefined;
}

export interface CreateOptions<G extends Definition = Definition> extends JoinOptions<G> {
  readonly options?: GivenOptions<G> | undefined;
  /** Whether the match is listed and takes `quickPlay` players. Default false. */
  readonly public?: boolean | undefined;
  /** False makes a shared screen, which hosts and watches. After a reload, `watch` returns to it. Default true. */
  readonly seat?: boolean | undefined;
  /** `"host"` gives this match and its rematches a waiting room, even in a game that starts by itself. */
  readonly start?: "host" | undefined;
}

export interface QueueStatus {
  /** `"gathering"` waits for the rest of the party, and `"matched"` for the others to connect. */
  readonly state: "gathering" | "searching" | "matched";
  readonly waitedMs: number;
  /** How many people are in this queue in the region being searched, this player included. */
  readonly waiting: number;
  /** Whether the search has widened from this player's region to all of them. */
  readonly worldwide: boolean;
}

export interface QueueOptions {
  /** One of the server's `queues` for this game. Defaults to the first. */
  readonly name?: string | undefined;
  /** A value for each property that the queue requires. Only players with the same values meet. */
  readonly properties?: Readonly<Record<string, string | number | boolean>> | undefined;
  /** Friends who give the same unguessable `key` and `size` wait for each other, and play on one team. */
  readonly party?: { readonly key: string; readonly size: number } | undefined;
  /** Any JSON of up to 4,096 bytes, for the backend's `join` alone. A rematch sends it again. */
  readonly data?: unknown;
  readonly onStatus?: ((status: QueueStatus) => void) | undefined;
  /**
   * Aborting cancels, and `queue` rejects with code `"aborted"`.
   * If the match was already made, it resolves instead.
   */
  readonly signal?: AbortSignal | undefined;
}

export interface PageOptions {
  /** The `cursor` of the previous page. */
  readonly cursor?: string | null | undefined;
  /** From 1 to 100. Default 20. */
  readonly limit?: number | undefined;
}

export interface SeasonOptions extends PageOptions {
  /** A queue's `season`, or `""` for the season with no name. One that the server does not know is empty. */
  readonly season?: string | undefined;
}

export interface ListOptions<G extends Definition = Definition> extends PageOptions {
  readonly phase?: "waiting" | "playing" | undefined;
  /** True for matches with a free seat, false for the others. */
  readonly open?: boolean | undefined;
  readonly options?: GivenOptions<G> | undefined;
}

export interface Page<Item> {
  readonly items: readonly Item[];
  /** Null on the last page. */
  readonly cursor: string | null;
}

export interface ListedMatch<G extends Definition = Definition> {
  readonly code: string;
  readonly phase: "waiting" | "playing";
  readonly players: number;
  readonly openSeats: number;
  readonly hostName: string | null;
  readonly options: AsJson<Options<G>>;
}

export interface SeatedMatch<G extends Definition> {
  /** `client.join(game, code)` returns to the seat. */
  readonly code: string;
  readonly phase: "waiting" | "playing";
  readonly kind: "public" | "private" | "queue";
  readonly queue: string | null;
  /** This player's seat. */
  readonly seat: number;
  readonly isHost: boolean;
  readonly options: AsJson<Options<G>>;
  readonly createdAtMs: number;
  readonly players: readonly {
    readonly seat: number;
    readonly name: string;
    readonly team: string | null;
    readonly bot: boolean;
    readonly connected: boolean;
  }[];
}

export interface Standing {
  /** 1 is best. */
  readonly rank: number;
  readonly name: string;
  /** A cautious estimate of skill. It starts at 0. */
  readonly rating: number;
  readonly matches: number;
  readonly wins: number;
}

export interface PastMatch {
  readonly code: string;
  readonly queue: string | null;
  /** Present if its queue named a season. */
  readonly season?: string | undefined;
  readonly endedAtMs: number;
  readonly outcome: Result["outcome"];
  readonly reason: string;
  /** This player's rank. 1 is best. Null unless the outcome is `"finished"`. */
  readonly rank: number | null;
  /** Null when the match was not rated. */
  readonly ratingChange: number | null;
  readonly players: readonly {
    readonly name: string;
    readonly team: string | null;
    readonly rank: number | null;
    readonly bot: boolean;
  }[];
}

/** Each method takes a game, or its rules for lockstep. A refusal rejects with an `EdgetickError`. */
export interface Client {
  /** Takes a seat in an open public match, or in a new one. After a reload it returns to the same seat. */
  quickPlay<G extends Definition>(game: G, options?: QuickPlayOptions<G>): Promise<Match<G>>;
  /** Makes a match and hosts it. Others join with its `code`. */
  create<G extends Definition>(game: G, options?: CreateOptions<G>): Promise<Match<G>>;
  /** Takes a seat by join code, however it was typed, or returns to the seat that this player holds. */
  join<G extends Definition>(game: G, code: string, options?: JoinOptions<G>): Promise<Match<G>>;
  /** Joins as a spectator. Spectators have no seat, and get no hidden fields or secrets. */
  watch<G extends Definition>(game: G, code: string, options?: WatchOptions): Promise<Match<G>>;
  /** Waits for players of like skill, and resolves when play starts. If the others never connect, it waits again. */
  queue<G extends Definition>(game: G, options?: QueueOptions): Promise<Match<G>>;
  /** The public matches of this region. */
  list<G extends Definition>(game: G, options?: ListOptions<G>): Promise<Page<ListedMatch<G>>>;
  /** The live matches in which this player holds a seat, last joined first. A page has up to 100. */
  matches<G extends Definition>(game: G, options?: PageOptions): Promise<Page<SeatedMatch<G>>>;
  /** Rated players, best first. With no `season`, those of the current one. */
  leaderboard(game: Definition, options?: SeasonOptions): Promise<Page<Standing>>;
  /** This player's matches, newest first, and their standing. With no `season`: all their matches, and the current standing. */
  history(game: Definition, options?: SeasonOptions): Promise<Page<PastMatch> & { readonly standing: Standing | null }>;
  /** Downloads the replay of an ended match that this player took part in. */
  replay(game: Definition, code: string): Promise<Uint8Array<ArrayBuffer>>;
  /** This player's credential. Give it to a Web Worker's client as `token`, and both are the same player. */
  token(): Promise<string>;
}
