// What a MatchRunner needs from the place where it runs: a Durable Object, the simulator, a benchmark or a page.
import type { MatchEvent } from "../match/events/match-event.ts";
import type {
  Attachment,
  BackendCall,
  CallOutcome,
  ConnectionId,
  Listing,
  MatchInit,
  MatchReport,
  Schedule,
  TickPermit,
  Write,
} from "../match/ports.ts";
import type { MatchUpdate, RecordOutcomes } from "../match/registry/entries.ts";

export interface Clock {
  /** Milliseconds since 1970. They are stored, so they must mean the same after a restart. */
  now(): number;
  /** Calls back once at that time. Returns the function that cancels it. */
  setTimer(callback: () => void, atMs: number): () => void;
}

/** Decides when a match may tick, and how it is woken. */
export interface Scheduler {
  permit(nowMs: number): TickPermit;
  /** Arranges whatever wake-ups it can by itself. Returns when the runner's timer should fire, or `Infinity`. */
  plan(schedule: Schedule, nowMs: number): number;
}

export interface Storage {
  /** Makes one transaction, and calls `onStored` later, once it is durable. If it fails, discard the runner. */
  write(write: Write, onStored: () => void): void;
  /** Deletes everything that the match has stored. */
  erase(): void;
}

/** A socket that is closed already ignores all of these. */
export interface Sockets {
  send(id: ConnectionId, data: Uint8Array | string): void;
  close(id: ConnectionId, code: number, reason: string): void;
  closeAll(code: number, reason: string): void;
  /** For sockets that can outlive the runner: keeps what `MatchRunner.restore` needs to take one back. */
  attach?(id: ConnectionId, attachment: Attachment): void;
  /** For a transport that answers pings by itself: when each socket last sent one. It is asked before every event. */
  answeredPings?(nowMs: number): Iterable<readonly [ConnectionId, atMs: number]> | undefined;
}

/** The index of live matches, and the players' index. Each callback comes later, whether or not the call arrived. */
export interface Registry {
  list(update: MatchUpdate, onSettled: (hasArrived: boolean) => void): void;
  record(code: string, players: readonly string[], onSettled: (outcomes: RecordOutcomes) => void): void;
  /** The match is deleting itself, so its players' records can go. A record that this misses is audited later. */
  release(code: string, players: readonly string[]): void;
}

export interface Services {
  /** Without it, the match is in no index. */
  readonly registry?: Registry;
  /** Calls `onLost` later if the Lobby could not be reached. The match then offers its listing again. */
  publishListing(listing: Listing, init: MatchInit, onLost: () => void): void;
  /** Calls `onDelivered` later if the report arrived. Otherwise the match offers it again. */
  deliverReport(report: MatchReport, onDelivered: () => void, createdAtMs: number): void;
  /** Runs the backend's handler, and calls `onSettled` later. Without it, calls go nowhere and their answers are null. */
  callBackend?(call: BackendCall, onSettled: (outcome: CallOutcome) => void): void;
  /** Passes on an event. It must not throw. */
  emit?(event: MatchEvent): void;
  /** A line for the game's author. */
  log(line: string): void;
  /** The engine itself threw, so the runner has stopped. Restore the match from storage. */
  crashed(error: unknown): void;
}

export interface RunnerPorts {
  readonly clock: Clock;
  readonly scheduler: Scheduler;
  readonly storage: Storage;
  readonly sockets: Sockets;
  readonly services: Services;
}
