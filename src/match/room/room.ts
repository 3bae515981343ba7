// What a match stores besides its simulation: who holds which seat, and how far along its life it is.
import type { Result } from "../../core/game/context.ts";
import type { Unrevealed } from "../../core/simulation/sealed/kit.ts";
import type { MatchInit, MatchReport } from "../ports.ts";

/** Timers and bots can finish a turn-based match that nobody has open, but after this many moves its clock stops. */
const MAX_UNWATCHED_RECORDS = 100;

export type CommandRefusal = [number: number, code: string, reason: string];

export interface Seat {
  readonly seat: number;
  /** Null for a bot that fills a seat. */
  readonly player: string | null;
  readonly name: string;
  readonly token: string;
  team: string | null;
  /** Whether its player has ever connected. Until then the seat is only reserved. */
  arrived: boolean;
  /** Whether the rules have seen this occupant join. */
  joined: boolean;
  /** When it was reserved or lost its link; null while connected. */
  awaySinceMs: number | null;
  ready: boolean;
  rematch: boolean;
  /** The run of the client whose commands are being numbered, and the last few before it. */
  stream: string;
  oldStreams: string[];
  lastCommand: number;
  /** Refusals that the client has not yet confirmed hearing. */
  refusals: CommandRefusal[];
  /** A bot's sealed commands. */
  unrevealed: Unrevealed;
}

export interface Spectator {
  readonly player: string;
  readonly token: string;
  awaySinceMs: number | null;
}

export interface Room {
  readonly init: MatchInit;
  readonly createdAtMs: number;
  /** In the order that they were taken. */
  seats: Seat[];
  spectators: Spectator[];
  /** The host's token. */
  host: string | null;
  locked: boolean;
  startRequested: boolean;
  kicked: string[];
  /** People who left during play. They still count in the result. */
  departed: { player: string; name: string; team: string | null }[];
  firstArrivalMs: number | null;
  /** Since when no person has held a seat. */
  emptySinceMs: number | null;
  /** Turns mode: the moment that the match's clock shows, when bots next think, and records closed unwatched. */
  clockAtMs: number;
  botsDueMs: number | null;
  unwatchedRecords: number;
  /** The size of the finished segments. */
  replayBytes: number;
  ended: { readonly atMs: number; readonly result: Result } | null;
  outbox: { readonly report: MatchReport; attempts: number; dueMs: number } | null;
  /** The join code of the rematch. */
  successor: string | null;
}

export function newRoom(init: MatchInit, nowMs: number): Room {
  return {
    init,
    createdAtMs: nowMs,
    seats: [],
    spectators: [],
    host: null,
    locked: false,
    startRequested: false,
    kicked: [],
    departed: [],
    firstArrivalMs: null,
    emptySinceMs: nowMs,
    clockAtMs: nowMs,
    botsDueMs: null,
    unwatchedRecords: 0,
    replayBytes: 0,
    ended: null,
    outbox: null,
    successor: null,
  };
}

export function isPerson(seat: Seat): boolean {
  return seat.player !== null;
}

export function isConnected(seat: Seat): boolean {
  return isPerson(seat) && seat.awaySinceMs === null;
}

export function isClockStopped({ unwatchedRecords }: Room): boolean {
  return unwatchedRecords >= MAX_UNWATCHED_RECORDS;
}
