// What passes between a match's Authority and the MatchRunner that carries out its effects.
import type { Result } from "../core/game/context.ts";
import type { CloseReason } from "../core/protocol/close-codes.ts";
import type { Plain } from "../core/schema/pack.ts";
import type { MatchEvent } from "./events/match-event.ts";
import type { MemoryPool } from "./memory/memory-pool.ts";
import type { RegistryEffects } from "./registry/entries.ts";
import type { RoomPolicy } from "./room/policy.ts";

/** The runner's name for one socket. It stays unique for the whole life of the match. */
export type ConnectionId = string;

export interface MatchSettings {
  /** How long an ended match keeps its replay before it deletes itself. */
  readonly replayKeepMs: number;
  /** Unguessable 32-bit integers, for seat tokens and receipts. */
  readonly entropy: () => number;
  /** What this match shares with the others in its process. Without one, it has a pool to itself. */
  readonly memory?: MemoryPool;
  /** Whether the match has a registry to tell. Its runner sets this. */
  readonly hasRegistry?: boolean;
  /** Whether this is a page's copy of a match that an anchor keeps. */
  readonly isOnPage?: boolean;
  /** Whether writes cost nothing, as in a page's memory. No player then has a write budget. */
  readonly hasFreeWrites?: boolean;
  /** Replaces these parts of the policy that the rules and the mode give. */
  readonly policy?: Partial<RoomPolicy>;
}

/** A player for whom a seat is held. With no `name`, they get the one that they come with. */
export interface NamedPlayer {
  readonly player: string;
  readonly name?: string;
  readonly team: string | null;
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
  /** Set when this match waits for its host, whatever the game's `start` says. */
  readonly start?: "host" | undefined;
  /** The region whose Lobby hears of this match. */
  readonly region: string;
  /** Set when a queue made the match: it starts by itself, and its teams are fixed. */
  readonly queue: {
    readonly name: string;
    readonly seats: number;
    readonly rated: boolean;
    readonly season?: string;
  } | null;
  /** The players of each party that a rated queue matched, in a game without teams. */
  readonly parties?: readonly (readonly string[])[];
  /** In a rematch: how many people were still there to ask for it. */
  readonly expected?: number;
  /** In a rematch: who those people are. Their seats are held for a while. */
  readonly heldFor?: readonly string[];
  /** Set when `server.create` made the match: how long it waits for its players. */
  readonly holdMs?: number;
  /** The only players who may sit, in the order of their seats. */
  readonly lineUp?: readonly NamedPlayer[];
  /** The player whose shared screen hosts the match. The room keeps it from then on. */
  readonly screen?: string | undefined;
  /** Lets tests start near the powers of two. */
  readonly firstTick?: number;
  /** The part of the secret that the backend's `create` gave. It goes into the replay, and is not stored with the room. */
  readonly secret?: Plain | undefined;
}

export interface Entrant {
  /** The verified identity. It is never sent to other players. */
  readonly player: string;
  readonly name: string;
  /** The team that the player asks for. It is granted while that team has room. */
  readonly team?: string | undefined;
  /** The page's `data`, as JSON text. It is untrusted, and only for the backend's `join`. */
  readonly data?: string | undefined;
  /** How long the player waited, if a queue sent them. */
  readonly waitedMs?: number | undefined;
  /** What the backend's `join` said of the player. It is set once that has run. */
  readonly profile?: Plain | undefined;
}

/** How a request for seats reached the match. */
export interface AdmissionRoute {
  /** `"return"` admits only players who hold a seat already. So does `"code"`, in a queue's match. */
  readonly by: "code" | "lobby" | "return";
  /** Whether the same request made the match. */
  readonly creates?: boolean;
  /** Whether a newcomer needs a `profile`. Without one, an admission that would succeed throws `Unvetted`. */
  readonly vets?: boolean;
  /** The edition of the entrants' pages, if the caller knows it. */
  readonly edition?: string | undefined;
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
  /** Present while no player is connected or on the way. The match is then left out of lists. */
  readonly deserted?: true;
  /** Present while a match with no players is kept open for them, by a shared screen or a hold. It is then listed. */
  readonly standby?: true;
  /** Present if the match was made to wait for its host. */
  readonly start?: "host";
  readonly hostName: string | null;
  readonly options: Readonly<Record<string, unknown>>;
  /** The edition of the game that the match runs. A match on edgetick 0.1.0 gives none. */
  readonly edition?: string;
}

/** A result on its way to the Ledger and `onResult`. */
export interface MatchReport {
  readonly matchId: string;
  readonly game: string;
  readonly code: string;
  readonly queue: string | null;
  /** The `season` that its queue had when the match was made, if it had one. */
  readonly season?: string;
  readonly rated: boolean;
  /** False if the rules have a `topology` other than the edge. A player may then have forged the outcome and the ranks. */
  readonly trusted: boolean;
  /** Every option of the match. Empty in a result that edgetick 0.1.0 had already handed to the Ledger. */
  readonly options: Readonly<Record<string, unknown>>;
  /** Whether the match was listed. False in such a result too. */
  readonly public: boolean;
  readonly endedAtMs: number;
  readonly outcome: Result["outcome"];
  readonly reason: string;
  /** People who left before the end come last, in the reverse order of leaving. `player` is null for a bot. */
  readonly players: readonly {
    readonly player: string | null;
    readonly name: string;
    readonly team: string | null;
    /** 1 is best. Null unless the outcome is `"finished"`. */
    readonly rank: number | null;
    readonly left: boolean;
  }[];
  /** In a rated match without teams: the players of each party. They are not rated against each other. */
  readonly parties?: readonly (readonly string[])[];
  /** In a match that `server.create` made with `players`: the ids of those who are not among `players` here. */
  readonly noShows?: readonly string[];
}

/** One attempt at a call to the backend. */
export interface BackendCall {
  readonly number: number;
  readonly startedMs: number;
  /** The same on every attempt. */
  readonly id: string;
  readonly matchId: string;
  readonly code: string;
  readonly name: string;
  readonly payload: Plain;
  readonly player: string | null;
}

export type CallOutcome = { readonly value: unknown } | { readonly error: unknown };

/** Rows to change in one transaction. Each value is under the platform's row limit. */
export interface Write {
  readonly put: ReadonlyMap<string, Uint8Array>;
  readonly delete: readonly string[];
  /** The segments and keyframes numbered below this are no longer needed. They may be deleted later, as after a download. */
  readonly deleteBefore?: number;
}

/** What a handshake established. A transport whose sockets outlive the Authority keeps it with the socket. */
export interface Attachment {
  readonly token: string;
  readonly capabilities?: readonly string[] | undefined;
  /** The last tick that its client is known to have had. A receipt causes no write, so storage may be behind. */
  readonly acknowledgedTick?: number;
  /** Present while backpressure holds events back from this socket: the last tick that it was sent. */
  readonly sentTick?: number | undefined;
}

/** A socket that stayed open while the Authority was out of memory. */
export interface SurvivingSocket {
  readonly id: ConnectionId;
  /** Null if it had not said hello. */
  readonly attachment: Attachment | null;
  /** When it last showed that it was alive, if the transport knows. */
  readonly heardAtMs: number | null;
}

/** Whether ticks on a clock may run in this poll. `"wait"` keeps the clock going, and `"stop"` stops it. */
export type TickPermit = "run" | "wait" | "stop";

/** When the match needs its next poll. Each time is `Infinity` when there is none. */
export interface Schedule {
  /** `"wanted"` means that the clock will start in the first poll whose permit is `"run"`. */
  readonly clock: "running" | "wanted" | "none";
  readonly nextTickMs: number;
  /** The earliest deadline that follows from what is stored. A restored match finds it again. */
  readonly deadlineMs: number;
  /** The earliest deadline that only memory holds: a socket's hello, or a command or a write that waits for a budget. */
  readonly timerMs: number;
}

/** What the runner must do after a poll. */
export interface Effects {
  readonly sends: readonly (readonly [ConnectionId, Uint8Array | string])[];
  readonly attachments: readonly (readonly [ConnectionId, Attachment])[];
  readonly closes: readonly (readonly [ConnectionId, CloseReason, message: string])[];
  /** Lines for the author: a rule's stack, or a desync. */
  readonly logs: readonly string[];
  /** For `onEvent`. Each comes once at most. */
  readonly events: readonly MatchEvent[];
  /** Present when a change to a public or queued match is stored, and once a minute while it has open seats. */
  readonly listing: Listing | undefined;
  readonly registry: RegistryEffects | undefined;
  /** Deliver it and call `reported`. Until then it comes again, with back-off. */
  readonly report: MatchReport | undefined;
  /** Run each one's handler, and call `called` with what came of it. */
  readonly calls: readonly BackendCall[];
  /** Call `stored` once it is durable. If it fails, discard the match and restore it. */
  readonly write: Write | undefined;
  /** Null when the match is over for good: delete all that it stored, and discard it. */
  readonly schedule: Schedule | null;
}
