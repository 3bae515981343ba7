// What a Lobby and a Ledger answer. The HTTP API sends these as they are, so their keys keep their spelling.
import type { Pass } from "../core/protocol/messages.ts";
import type { MatchReport } from "../match/ports.ts";

export interface Page<Item> {
  readonly items: Item[];
  /** Asks for the next page. Null on the last. */
  readonly cursor: string | null;
}

/** The part of a public match's listing that players see. */
export interface ListedMatch {
  readonly code: string;
  readonly phase: "waiting" | "playing";
  readonly players: number;
  readonly openSeats: number;
  readonly hostName: string | null;
  readonly options: Readonly<Record<string, unknown>>;
}

/** A player's status in a queue. `"cancelled"` means that they are not in it, and that it holds no seat for them. */
export type QueueAnswer =
  | { readonly state: "cancelled" }
  | {
      /** `"gathering"` lasts until the player's whole party has arrived. */
      readonly state: "gathering" | "searching" | "matched";
      /** The id of the player's queue entry. */
      readonly id: string;
      readonly waitedMs: number;
      /** How many players wait in this queue, in this Lobby. */
      readonly waiting: number;
      readonly worldwide: boolean;
      /** Present when the state is `"matched"`. */
      readonly pass?: Pass | undefined;
      /** True if the pass is for a rematch, whose start no queue decides. */
      readonly rematch?: boolean | undefined;
    };

/** One row of the leaderboard. */
export interface Standing {
  readonly rank: number;
  readonly name: string;
  readonly rating: number;
  readonly matches: number;
  readonly wins: number;
}

/** One match in a player's history. It holds no player ids. */
export interface PastMatch {
  readonly code: string;
  readonly queue: string | null;
  /** Present if its queue named a season. */
  readonly season?: string | undefined;
  readonly endedAtMs: number;
  readonly outcome: MatchReport["outcome"];
  readonly reason: string;
  readonly rank: number | null;
  readonly ratingChange: number | null;
  readonly players: {
    readonly name: string;
    readonly team: string | null;
    readonly rank: number | null;
    readonly bot: boolean;
  }[];
}

export interface HistoryPage extends Page<PastMatch> {
  /** Null until the player has finished a rated match. */
  readonly standing: Standing | null;
}
