// How a match's state reaches its clients: as snapshots, or as lockstep records. The game's mode chooses one.
import type { Header, LockstepCheck } from "../../core/protocol/messages.ts";
import type { TickEvent, TickOutcome } from "../../core/simulation/tick-outcome.ts";
import type { TickRecord } from "../../core/simulation/state.ts";
import type { Backlog } from "./backlog.ts";
import type { LoggedEvent } from "./event-log.ts";
import type { WholeStateBudget } from "./whole-state-budget.ts";

export interface CompletedTick {
  readonly record: TickRecord;
  readonly outcome: TickOutcome;
}

export interface Desync {
  readonly tick: number;
  /** The first field that differed, in the client's own words. */
  readonly field: string;
}

export interface SendContext {
  readonly nowMs: number;
  readonly wholeStates: WholeStateBudget;
}

/** One connection's share of a replicator: what it was last sent, and so what it needs next. */
export interface ReplicationStream {
  /** The body that brings the client up to date, or null if it is. It may add to the header. */
  nextBody(header: Header, context: SendContext): Uint8Array | null;
  /** Takes a lockstep client's hashes. Returns a desync once the client has said where it was. */
  check?(check: LockstepCheck): Desync | null;
}

export interface Replicator {
  ticked?(record: TickRecord): void;
  /** Decides which of the listeners get each of this tick's events. */
  address(events: readonly TickEvent[], listeners: readonly Backlog[]): LoggedEvent[];
  /** `resumeTick` is the last tick that the client has from an earlier connection, or `Infinity` if it has none. */
  openStream(backlog: Backlog, capabilities: readonly string[], resumeTick: number): ReplicationStream;
  closeStream(backlog: Backlog): void;
}
