// What a match stores besides its simulation, in formats 1 and 2. docs/formats.md describes each key.
// These types spell out released bytes, so they refer to no in-memory type and never change.
import type { Packed } from "../codec/field-type.ts";
import type { RoundV1 } from "../protocol/v1-types.ts";

type StoredOutcome = "finished" | "abandoned" | "expired" | "error";

export interface StoredResult {
  readonly outcome: StoredOutcome;
  readonly reason: string;
  readonly ranks: readonly {
    readonly seat: number;
    readonly name: string;
    readonly team: string | null;
    readonly bot: boolean;
    readonly rank: number;
  }[];
}

export interface StoredInit {
  readonly id: string;
  readonly code: string;
  readonly key: readonly number[];
  readonly options: unknown;
  readonly public: boolean;
  readonly region: string;
  readonly queue: {
    readonly name: string;
    readonly seats: number;
    readonly rated: boolean;
    readonly season?: string;
  } | null;
  /** From format 2. */
  readonly parties?: readonly (readonly string[])[];
  /** From format 2. */
  readonly start?: "host" | undefined;
  readonly expected?: number;
  /** From format 2. */
  readonly heldFor?: readonly string[];
  /** These two are from format 2, in a match that `server.create` made. */
  readonly holdMs?: number;
  readonly lineUp?: readonly { readonly player: string; readonly name?: string; readonly team: string | null }[];
  readonly firstTick?: number;
}

export interface StoredSeat {
  readonly seat: number;
  readonly player: string | null;
  readonly name: string;
  readonly token: string;
  readonly team: string | null;
  readonly arrived: boolean;
  readonly joined: boolean;
  readonly awaySinceMs: number | null;
  /** From format 2. */
  readonly renewedAfterMs?: number;
  readonly ready: boolean;
  readonly rematch: boolean;
  readonly stream: string;
  readonly oldStreams: readonly string[];
  readonly lastCommand: number;
  readonly refusals: readonly (readonly [number: number, code: string, reason: string])[];
  /** From format 2, in a game with profiles. */
  readonly profile?: Fields | undefined;
  /** From format 2, while a player of the line-up has not asked for the seat. */
  readonly unclaimed?: true;
  readonly unrevealed: Readonly<Record<number, readonly [round: number, salt: string, payload: Packed]>>;
}

export interface StoredSpectator {
  readonly player: string;
  readonly token: string;
  readonly awaySinceMs: number | null;
  /** From format 2. */
  readonly renewedAfterMs?: number;
  /** From format 2, for a shared screen. */
  readonly commands?: Pick<StoredSeat, "stream" | "oldStreams" | "lastCommand" | "refusals">;
}

export interface StoredReport {
  readonly matchId: string;
  readonly game: string;
  readonly code: string;
  readonly queue: string | null;
  /** From format 2. */
  readonly season?: string;
  readonly rated: boolean;
  readonly endedAtMs: number;
  readonly outcome: StoredOutcome;
  readonly reason: string;
  readonly players: readonly {
    readonly player: string | null;
    readonly name: string;
    readonly team: string | null;
    readonly rank: number | null;
    readonly left: boolean;
  }[];
  /** From format 2. */
  readonly parties?: readonly (readonly string[])[];
  /** From format 2. */
  readonly noShows?: readonly string[];
  /** From format 2, if players' pages may have run the match. */
  readonly trusted?: boolean;
}

/** A set of seats, 30 to a word. Bit 0 is the spectators, and bit `n + 1` is seat `n`. */
type StoredSeatSet = readonly number[];
export type StoredEvent = readonly [index: number, payload: Packed, recipients: StoredSeatSet | null];
export type StoredBatch = readonly [
  tick: number,
  atMs: number,
  unjoined: StoredSeatSet,
  events: readonly StoredEvent[],
];

export interface StoredUndelivered {
  readonly fingerprint: number;
  /** For each of the room's seats and then each spectator, the last tick that they are known to have had. */
  readonly acknowledged: readonly (number | null)[];
  readonly events: readonly StoredBatch[];
  readonly rounds: readonly (readonly [tick: number, atMs: number, round: RoundV1])[];
}

type Fields = Record<string, unknown>;

export interface StoredCall {
  readonly number: number;
  readonly name: string;
  readonly payload: Fields;
  readonly seat: number | null;
  readonly player: string | null;
  /** The player whose command made it. */
  readonly sender: string | null;
  readonly madeAtMs: number;
  /** When the rules get null for an answer. Null if they expect none, or have had it. */
  readonly answerByMs: number | null;
  readonly giveUpAtMs: number;
}

export interface StoredAnswer extends Pick<StoredCall, "name" | "payload" | "seat" | "player"> {
  readonly answer: Fields | null;
}

/** What is on its way between the rules and the backend. */
export interface StoredBackend {
  readonly callCount: number;
  readonly calls: readonly StoredCall[];
  readonly answers: readonly StoredAnswer[];
  readonly signalIds: readonly string[];
  /** Who held each seat that has been freed, until the rules have seen them leave. */
  readonly leavers: readonly (readonly [seat: number, player: string | null])[];
}

export interface StoredLeaver {
  readonly player: string;
  readonly name: string;
  readonly team: string | null;
  /** From format 2, in an endless match: when they left. */
  readonly tick?: number;
}

/** A run of segments that needs no earlier row. All but a match's first begin with a cut. */
export interface StoredStretch {
  readonly firstSegment: number;
  readonly startTick: number;
  /** The play before it, by the rules' clock. */
  readonly startMs: number;
  /** The size of the kept stretches before it, and of the state that it begins with. */
  readonly bytesBefore: number;
  readonly stateBytes: number;
  /** Whether all before it was erased, because a player was forgotten. */
  readonly forgotten?: true;
}

/** Where a match runs whose rules let pages carry it, and the pages that could. */
export interface StoredAnchor {
  readonly term: number;
  readonly placement:
    | { readonly kind: "edge" }
    | {
        readonly kind: "player";
        readonly authority: number;
        readonly standby: number | null;
        readonly relieving?: true;
      }
    | { readonly kind: "mesh"; readonly members: readonly number[] };
  /** When the term began, and the stored tick then. */
  readonly sinceMs: number;
  readonly tick: number;
  readonly recall: { readonly cause: "room" | "unfit" | "failure" | "distrust"; readonly endMs: number } | null;
  readonly vacantSinceMs: number | null;
  readonly retryAtMs: number;
  readonly setbacks: number;
  /** When the budget of terms on pages will be full again. */
  readonly spentUntilMs: number;
  readonly lastPeer: number;
  readonly peers: readonly {
    readonly id: number;
    readonly token: string;
    readonly stream: string;
    readonly fitness: number;
    readonly links: readonly (readonly [peer: number, rttMs: number])[];
    readonly unlinkedSinceMs: number | null;
  }[];
}

export interface StoredRoom {
  readonly init: StoredInit;
  readonly createdAtMs: number;
  readonly seats: readonly StoredSeat[];
  readonly spectators: readonly StoredSpectator[];
  readonly host: string | null;
  readonly locked: boolean;
  readonly startRequested: boolean;
  readonly kicked: readonly string[];
  readonly departed: readonly StoredLeaver[];
  readonly firstArrivalMs: number | null;
  readonly emptySinceMs: number | null;
  /** These two are from format 2. Each is left out when it has nothing to say. */
  readonly noShows?: readonly string[];
  readonly hostIdleSinceMs?: number;
  /** From format 2, in a match with a shared screen: its player. */
  readonly screen?: string;
  readonly clockAtMs: number;
  readonly botsDueMs: number | null;
  readonly unwatchedRecords: number;
  readonly replayBytes: number;
  /** From format 2, once the replay has been cut: what is kept of it, oldest first. */
  readonly stretches?: readonly StoredStretch[] | undefined;
  readonly ended: { readonly atMs: number; readonly result: StoredResult } | null;
  readonly outbox: { readonly report: StoredReport; readonly attempts: number; readonly dueMs: number } | null;
  readonly successor: string | null;
  /** From format 2, in a game with calls or signals. */
  readonly backend?: StoredBackend;
  /** From format 2, in a match that has a registry: what its indexes may not have heard. */
  readonly registry?:
    | {
        readonly unlistedSinceMs?: number;
        readonly unrecorded?: { readonly sinceMs: number; readonly players: readonly string[] };
      }
    | undefined;
  /** From format 2: the passes that bans took away. It is left out when it would be empty. */
  readonly bannedPasses?: readonly (readonly [token: string, reason: string])[];
  /** From format 2, once a page that can carry the match has connected. */
  readonly anchor?: StoredAnchor;
  /** From format 2, after a crash. */
  readonly recovery?: {
    readonly untilMs: number;
    readonly stranded: readonly string[];
    readonly extensions: number;
    readonly watchEndMs?: number | undefined;
  };
  /** From format 2. It is left out when it would be empty. */
  readonly recordBudgets?: readonly (readonly [seat: number, fullAtMs: number, debtor?: string, debtMs?: number])[];
  /** From format 2. It is left out when it would be empty, and while the match is ticking. */
  readonly undelivered?: StoredUndelivered;
}
