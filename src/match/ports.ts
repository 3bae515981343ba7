// What passes between a match and its driver: the Durable Object, or the simulator.
import type { Result } from "../core/game/context.ts";
import type { CloseReason } from "../core/protocol/close-codes.ts";

/** A driver's name for one socket. It must stay unique across hibernation. */
export type ConnectionId = string;

export interface MatchSettings {
  /** Makes every tick its own alarm: the same match at about ten times the price. */
  readonly alarmPerTick: boolean;
  /** How long an ended match keeps its replay before it deletes itself. */
  readonly replayKeepMs: number;
  /** Unguessable 32-bit integers, for seat tokens and receipts. */
  readonly entropy: () => number;
}

/** Everything that is decided when a match is made. It is stored, so it must be JSON. */
export interface MatchInit {
  /** Unique for all time, unlike the join code. */
  readonly id: string;
  readonly code: string;
  /** Eight 32-bit words that key the rules' generator. */
  readonly key: readonly number[];
  /** As the creator sent them; the game's schema validates them. */
  readonly options: unknown;
  /** Whether the match is listed and takes `quickPlay` players. */
  readonly public: boolean;
  /** The region whose Lobby hears of this match. */
  readonly region: string;
  /** Set when a queue made the match: it starts by itself, and its teams are fixed. */
  readonly queue: { readonly name: string; readonly seats: number; readonly rated: boolean } | null;
  /** In a rematch: how many people were still there to ask for it. */
  readonly expected?: number;
  /** Lets tests start near the powers of two. */
  readonly firstTick?: number;
}

export interface Entrant {
  /** The verified identity. It is never sent to other players. */
  readonly player: string;
  readonly name: string;
  /** A wish, honoured while that team has room. */
  readonly team?: string | undefined;
}

/** What a Lobby knows of a match. */
export interface Listing {
  readonly code: string;
  /** Rises with every change, so a Lobby can drop one that arrives out of order. */
  readonly revision: number;
  readonly phase: "waiting" | "playing" | "ended";
  /** Seats held or reserved by people. Bots give way, so they do not count. */
  readonly players: number;
  /** Seats that a newcomer could take now: zero when locked, ended or deserted. */
  readonly openSeats: number;
  readonly openSeatsByTeam: Readonly<Record<string, number>>;
  readonly hostName: string | null;
  readonly options: Readonly<Record<string, unknown>>;
}

/** A result on its way to the Ledger and `onResult`. */
export interface MatchReport {
  readonly matchId: string;
  readonly game: string;
  readonly code: string;
  readonly queue: string | null;
  readonly rated: boolean;
  readonly endedAtMs: number;
  readonly outcome: Result["outcome"];
  readonly reason: string;
  /** People who left before the end come last. `player` is null for a bot. */
  readonly players: readonly {
    readonly player: string | null;
    readonly name: string;
    readonly team: string | null;
    /** 1 is best. Null unless the outcome is `"finished"`. */
    readonly rank: number | null;
    readonly left: boolean;
  }[];
}

/** Rows to change in one transaction. Each value is under the platform's row limit. */
export interface Write {
  readonly put: ReadonlyMap<string, Uint8Array>;
  readonly delete: readonly string[];
}

/** Kept on a socket, so that it can be adopted after hibernation. */
export interface Attachment {
  readonly token: string;
}

/** What the driver must do, in this order, so that a write never holds up a snapshot. */
export interface Effects {
  readonly sends: [ConnectionId, Uint8Array][];
  attachments: [ConnectionId, Attachment][];
  closes: [ConnectionId, CloseReason, message: string][];
  /** Call `stored` once it is durable. If it fails, discard the match and restore it. */
  write?: Write;
  /** Present when the alarm must change; null deletes it. */
  alarmAtMs?: number | null;
  /** When to call `poll` again from a timer; null when none may be pending. */
  timerAtMs: number | null;
  /** Present when a public or queued match changed, and once a minute while it has open seats. */
  listing?: Listing;
  /** Deliver it and call `reported`; until then it comes again, with back-off. */
  report?: MatchReport;
  /** Lines for the author: a rule's stack, or a desync. */
  logs: string[];
  /** The match is over for good: delete every row and the alarm, and discard it. */
  destroy?: true;
}
