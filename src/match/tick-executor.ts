import { EdgetickError, messageOf } from "../core/errors.ts";
import { RECORDED_HASH, type Segment } from "../core/formats/segment.ts";
import type { Result } from "../core/game/context.ts";
import type { Plain } from "../core/schema/pack.ts";
import { MAX_REASON_LENGTH } from "../core/simulation/ranks.ts";
import type { Simulation } from "../core/simulation/simulation.ts";
import { hashState } from "../core/simulation/state-hash.ts";
import type { State, TickRecord } from "../core/simulation/state.ts";
import type { BackendLink } from "./backend/backend-link.ts";
import type { EventOutbox } from "./events/event-outbox.ts";
import type { PendingTick, TickRecordBuilder } from "./inputs/tick-record-builder.ts";
import { BrokenInvariant } from "./invariant.ts";
import type { Footprint } from "./memory/footprint.ts";
import type { Journal } from "./persistence/journal.ts";
import { BLOCKING, ROUTINE, type WriteScheduler } from "./persistence/write-scheduler.ts";
import type { Broadcaster } from "./replication/broadcaster.ts";
import { reportOf, unranked } from "./room/results.ts";
import type { Room } from "./room/room.ts";
import type { Seat } from "./room/seat.ts";
import { SchemaGuard } from "./schema-guard.ts";

export interface ExecutorContext {
  readonly simulation: Simulation;
  readonly footprint: Footprint;
  readonly room: Room;
  readonly records: TickRecordBuilder;
  readonly journal: Journal;
  readonly writes: WriteScheduler;
  readonly broadcaster: Broadcaster;
  readonly backend: BackendLink;
  readonly events: EventOutbox;
  log(line: string): void;
}

/** Whether a sealed round has just got its last hash, so that its players will now reveal. */
function startsRevealing(before: State, after: State): boolean {
  const wasRevealing = (number: number): boolean => before.rounds.some((old) => old.round === number && old.revealing);
  return after.rounds.some(({ round, revealing }) => revealing && !wasRevealing(round));
}

function hostSeatOf({ host }: Room): number | null {
  return host?.hasArrived ? host.number : null;
}

/** A state's `host` changes only when a rule reads it, and only then must a record hold it. */
function changedHost(before: State, after: State): TickRecord["host"] {
  return after.host === before.host ? undefined : after.host;
}

/** Runs one record through the simulation and passes on what came of it. It also ends the match, and takes ticks back. */
export class TickExecutor {
  readonly #context: ExecutorContext;
  readonly #guard: SchemaGuard;
  /** The record that is running, so that a throw can be stored with it. */
  #running: TickRecord | null = null;
  #isSetUp = true;

  constructor(context: ExecutorContext) {
    this.#context = context;
    this.#guard = new SchemaGuard(context.simulation, (line) => context.log(line));
  }

  /** Returns why each of the record's commands was refused, or null. Throws what a rule threw. */
  execute(pending: PendingTick, nowMs: number): readonly (string | null)[] {
    const { simulation, room, records, journal, writes, broadcaster, backend } = this.#context;
    const before = simulation.state;
    const host = pending.ranElsewhere ? pending.record.host : hostSeatOf(room);
    const given = (this.#running = { ...pending.record, host });
    const outcome = this.#guard.advance(given, nowMs);
    this.#running = null;
    for (const warning of simulation.live.takeWarnings())
      this.#context.log(`${simulation.rules.game.name}: by tick ${simulation.state.tick}, ${warning}`);
    this.#context.footprint.check(before, nowMs);
    if (outcome.rewound.size > 0) this.#context.footprint.noteRewind();
    const { state } = simulation;
    const rewinds = pending.record.rewinds?.filter(([seat]) => outcome.rewound.has(seat));
    // A refused command was undone, so neither a replay nor a lockstep client needs it.
    const commands = pending.record.commands?.filter((_, index) => outcome.refusals[index] === null);
    const record = this.#guard.repeatable({ ...pending.record, commands, rewinds, host: changedHost(before, state) });
    const hash = hashState(state, RECORDED_HASH, before);
    if (!pending.ranElsewhere) records.settle(pending, outcome, nowMs);
    journal.append(record, hash, state);
    // If a restart could take back a hash after reveals were seen, its sender could choose again.
    writes.request(startsRevealing(before, state) ? BLOCKING : ROUTINE);
    backend.ticked(record, outcome.calls, nowMs);
    broadcaster.ticked({ record, outcome }, nowMs);
    if (state.result) this.end(state.result, nowMs);
    else {
      for (const [number, reason] of outcome.kicks) {
        const seat = room.seatNumbered(number);
        if (seat?.isInRoster) room.release(seat, "kicked", reason);
      }
      backend.checkRoom();
    }
    return outcome.refusals;
  }

  /** Runs these seats' waiting commands in a tick that covers no time, for when no clock is left to run them. */
  runLastCommands(commandsOf: readonly Seat[], nowMs: number): void {
    const { room, records } = this.#context;
    if (commandsOf.length === 0 || room.lifecycle.ended) return;
    try {
      this.execute(records.build(0, nowMs, { inputs: false, bots: false, commandsOf }), nowMs);
    } catch (error) {
      this.endOnError(error, nowMs);
    }
  }

  end(result: Result, nowMs: number, failure: Segment["failure"] = null): void {
    if (this.#context.room.lifecycle.ended) return;
    this.#finish(result, nowMs);
    this.conclude(result, nowMs, failure);
  }

  /** Ends a match whose `finish` has run, here or on a page. */
  conclude(result: Result, nowMs: number, failure: Segment["failure"]): void {
    const { room, journal, writes } = this.#context;
    const { lifecycle } = room;
    this.#context.backend.ended();
    lifecycle.end(result, lifecycle.hasStarted || lifecycle.init.lineUp ? reportOf(room, result, nowMs) : null, nowMs);
    this.#context.events.ended(result);
    for (const { commands } of room.seats) commands.clear();
    journal.conclude(result, failure);
    writes.request(BLOCKING);
  }

  /** Ends this match on a throw from the author's code, so that the throw reaches no other match. */
  endOnError(error: unknown, nowMs: number): void {
    const message = this.#logThrow(error);
    const record = this.#running && this.#guard.repeatable(this.#running);
    this.end(unranked("error", message.slice(0, MAX_REASON_LENGTH)), nowMs, { message, record });
  }

  /** Takes back every tick since the last write, with its commands and events. */
  rollBack(): void {
    const { simulation, room, journal, broadcaster } = this.#context;
    simulation.load(journal.discardUnwritten());
    for (const { commands } of room.seats) commands.rollBack();
    broadcaster.rollBack(simulation.state.tick);
    this.#context.backend.rollBack();
  }

  /** Runs `setup`. If that throws, the match ends with no state for `finish` to see. */
  setUp(givenSecret: Plain | undefined, nowMs: number): void {
    const { simulation, journal, backend } = this.#context;
    try {
      backend.ticked({}, simulation.setUp(givenSecret).calls, nowMs);
      journal.begin(simulation.state);
    } catch (error) {
      this.#isSetUp = false;
      this.endOnError(error, nowMs);
    }
  }

  /** Runs `finish` as a last tick. If it throws, that is logged and the result stands. */
  #finish(result: Result, nowMs: number): void {
    const { simulation, room, journal, broadcaster, backend } = this.#context;
    if (!simulation.rules.hooks.finish || !this.#isSetUp) return;
    const before = simulation.state;
    try {
      const outcome = simulation.advance({ elapsed: 0, finish: result, host: hostSeatOf(room) });
      const record = { elapsed: 0, finish: result, host: changedHost(before, simulation.state) };
      journal.append(record, hashState(simulation.state, RECORDED_HASH, before), simulation.state);
      backend.ticked(record, outcome.calls, nowMs);
      broadcaster.ticked({ record, outcome }, nowMs);
    } catch (error) {
      this.#logThrow(error);
    }
  }

  /** Logs a throw from the author's code, with its stack, and returns its message. */
  #logThrow(error: unknown): string {
    if (error instanceof BrokenInvariant) throw error;
    const { rules, state } = this.#context.simulation;
    const known = error instanceof EdgetickError && ["rule_error", "too_large"].includes(error.code);
    const message = known ? error.message : `${rules.game.name}: after tick ${state.tick}: ${messageOf(error)}`;
    const thrown = known && error.cause !== undefined ? error.cause : error;
    const stack = thrown instanceof Error ? String(thrown.stack) : "";
    this.#context.log(`${message}\n${stack}`);
    this.#context.events.failed({ call: null, player: null, message, stack });
    return message;
  }
}
