// What a match tells the registry, and what it answers when the registry asks. The keys cross versions during a deploy.

export type MatchKind = "public" | "private" | "queue";

/** A match, as the index of live matches has it. */
export interface MatchSummary {
  readonly code: string;
  readonly createdAtMs: number;
  readonly phase: "waiting" | "playing" | "ended";
  readonly kind: MatchKind;
  readonly queue: string | null;
  readonly region: string;
  /** Seats held or reserved by people. */
  readonly players: number;
  readonly spectators: number;
  readonly hostName: string | null;
  /** The names of those people, for searches. */
  readonly names: readonly string[];
  /** When the match reaches its greatest age. Null if it has none. */
  readonly endsByMs: number | null;
}

export interface MatchUpdate extends MatchSummary {
  /** Rises with every update, so that the index can drop one that arrives out of order. */
  readonly revision: number;
}

/** A live match in which a player holds a seat. It holds no player ids, since the HTTP API sends it as it is. */
export interface SeatedMatch {
  readonly code: string;
  readonly phase: "waiting" | "playing";
  readonly kind: MatchKind;
  readonly queue: string | null;
  readonly seat: number;
  readonly isHost: boolean;
  readonly options: Readonly<Record<string, unknown>>;
  readonly createdAtMs: number;
  readonly players: {
    readonly seat: number;
    readonly name: string;
    readonly team: string | null;
    readonly bot: boolean;
    readonly connected: boolean;
  }[];
}

/** What a match holds of one player. */
export interface PlayerStatus {
  readonly seated: SeatedMatch | null;
  /** Whether a ban would have anything to close: a seat or a spectator's place in a live match, or a socket. */
  readonly isOpen: boolean;
  /** When the match will have deleted itself, at the latest. Null if it has no greatest age. */
  readonly goneByMs: number | null;
}

/** For each player, the reason of their ban, null if they have none, or undefined if their index gave no answer. */
export type RecordOutcomes = readonly (string | null | undefined)[];

/** What is due to the registry after a poll. */
export interface RegistryEffects {
  /** Send it to the index of live matches, and call `listed`. */
  readonly update: MatchUpdate | undefined;
  /** Record each of these in the players' index, and call `recorded`. */
  readonly players: readonly string[] | undefined;
}
