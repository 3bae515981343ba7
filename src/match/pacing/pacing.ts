// When a match's ticks run: on a clock, on a clock that waits for every player, or when something happens.
import type { Simulation } from "../../core/simulation/simulation.ts";
import type { BackendLink } from "../backend/backend-link.ts";
import type { ConnectionRegistry } from "../connections/connection-registry.ts";
import type { Deadlines } from "../deadlines.ts";
import type { Bots } from "../inputs/bots.ts";
import type { CommandIntake } from "../inputs/command-intake.ts";
import type { RecordBudget } from "../inputs/record-budget.ts";
import type { PendingTick, TickRecordBuilder } from "../inputs/tick-record-builder.ts";
import type { WriteScheduler } from "../persistence/write-scheduler.ts";
import type { Schedule, TickPermit } from "../ports.ts";
import type { Room } from "../room/room.ts";
import type { TickTiming } from "./tick-clock.ts";
import type { TurnClock } from "./turn-clock.ts";

/** What a pacing works with. */
export interface PacingContext {
  readonly simulation: Simulation;
  readonly room: Room;
  readonly connections: ConnectionRegistry;
  readonly intake: CommandIntake;
  readonly records: TickRecordBuilder;
  readonly bots: Bots;
  readonly recordBudget: RecordBudget;
  readonly turnClock: TurnClock;
  readonly writes: WriteScheduler;
  readonly backend: BackendLink;
  readonly broadcaster: { welcomeAgain(): void };
  /** Runs a record, and returns why each of its commands was refused, or null. */
  execute(pending: PendingTick, nowMs: number): readonly (string | null)[];
}

export type PacingPlan = Pick<Schedule, "clock" | "nextTickMs" | "timerMs">;

export interface Pacing {
  /** Null unless ticks are running on a clock now. */
  readonly clock: TickTiming | null;
  /** Clients need send their inputs no more often than once in this many ticks. */
  readonly minInputEvery: number;
  /** The play time since the last tick that the state's clock does not show yet. */
  clockSinceLastTick(nowMs: number): number;
  /** Starts the clock, if the match wants to tick and may. */
  startClock(permit: TickPermit, nowMs: number): void;
  /** Runs the ticks that are shown before they are stored. Returns whether it is time to send. */
  tickBeforeSending(permit: TickPermit, nowMs: number): boolean;
  /** Runs the ticks that are stored before they are shown. Returns whether there was one. */
  tickAfterSending(nowMs: number): boolean;
  /** Says what the clock needs next, and adds the deadlines at which there will be a tick to run. */
  plan(deadlines: Deadlines): PacingPlan;
}
