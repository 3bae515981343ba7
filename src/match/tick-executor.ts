import { EdgetickError, messageOf } from "../core/errors.ts";
import type { Segment } from "../core/formats/segment.ts";
import type { Result } from "../core/game/context.ts";
import { MAX_REASON_LENGTH } from "../core/simulation/ranks.ts";
import type { Simulation } from "../core/simulation/simulation.ts";
import { type TickRecord, hashState } from "../core/simulation/state.ts";
import type { ConnectionRegistry } from "./connections/connection-registry.ts";
import type { Deadlines } from "./deadlines.ts";
import { BRIEF_ABSENCE_MS, type Gathered, type TickRecordBuilder } from "./inputs/tick-record-builder.ts";
import type { TickClock } from "./pacing/tick-clock.ts";
import type { Journal } from "./persistence/journal.ts";
import { BLOCKING, ROUTINE, type WriteScheduler } from "./persistence/write-scheduler.ts";
import type { Replicator } from "./replication/snapshot-replicator.ts";
import { reportOf, unranked } from "./room/lifecycle.ts";
import { type Room, isClockStopped, isConnected } from "./room/room.ts";
import type { Seating } from "./room/seating.ts";

/** A bot that answered at once would be hard to follow. */
const BOT_THINKING_MS = 700;

export interface Parts {
  readonly simulation: Simulation;
  readonly room: Room;
  readonly seating: Seating;
  readonly gate: ConnectionRegistry;
  readonly recorder: TickRecordBuilder;
  readonly ticker: TickClock;
  readonly replicator: Replicator;
  readonly journal: Journal;
  readonly durability: WriteScheduler;
}

/** Closes records when they are due, and ends the match. */
export class TickExecutor {
  readonly logs: string[] = [];
  /** Strict lockstep: the moment at which the tick that is being held back runs anyway. */
  heldUntilMs = 0;
  readonly #parts: Parts;
  /** The record being applied, so that a throw can be stored with it. */
  #applying: TickRecord | null = null;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** Whether records close on a clock. Otherwise they close when something happens. */
  get isTimed(): boolean {
    const { state, rules } = this.#parts.simulation;
    return state.started && rules.game.mode !== "turns";
  }

  get isAttended(): boolean {
    return this.#parts.room.seats.some(isConnected);
  }

  /** Runs the ticks that are due, and says whether it is time to send. */
  runTicks(nowMs: number): boolean {
    const { simulation, ticker, recorder, room } = this.#parts;
    const { tickRate, sendRate } = simulation.rules.game;
    const sendNumber = (): number => Math.floor((simulation.state.tick * sendRate) / tickRate);
    const before = sendNumber();
    while (!room.ended && ticker.isDue(nowMs) && !this.#waitsForInputs(nowMs)) {
      recorder.settleUnrecordedCommands();
      this.#apply(recorder.gather(1, nowMs, true, true), nowMs);
      ticker.ticked(nowMs);
      // A deploy may make the match turn-based, and its timers must then count from here.
      room.clockAtMs = nowMs;
      if (!this.isAttended && !recorder.hasNews(nowMs)) ticker.stop();
    }
    return sendNumber() !== before;
  }

  /** Closes one record of a waiting room or a turn-based match, if anything calls for one. */
  closeUntimedRecord(nowMs: number): boolean {
    const { simulation, recorder, room, durability } = this.#parts;
    const { started } = simulation.state;
    if (isClockStopped(room)) room.clockAtMs = nowMs;
    if (this.isAttended) room.unwatchedRecords = 0;
    if (recorder.hasCommands) durability.need(ROUTINE);
    recorder.settleUnrecordedCommands();

    // A deadline that has passed comes before a command that arrived after it, however late the alarm is.
    const timerAtMs = this.#nextTimerMs();
    const timerIsDue = timerAtMs <= nowMs;
    const botsThink = !timerIsDue && !isClockStopped(room) && (room.botsDueMs ?? Infinity) <= nowMs;
    const elapsed = started ? Math.max(0, Math.round(Math.min(timerAtMs, nowMs) - room.clockAtMs)) : 0;
    const gathered = timerIsDue
      ? { record: { elapsed }, senders: [] }
      : recorder.gather(elapsed, nowMs, false, botsThink);
    const { leaves = [], roster = [], commands = [], start } = gathered.record;
    const rosterChanged = leaves.length + roster.length > 0;
    if (botsThink) room.botsDueMs = null;
    if (!timerIsDue && !rosterChanged && commands.length === 0 && !start) return false;

    room.clockAtMs = started ? room.clockAtMs + elapsed : nowMs;
    const refusals = this.#apply(gathered, nowMs);
    const { state, rules } = simulation;
    // Bots whose every move was refused would only try it again.
    const somethingHappened = commands.length === 0 || rosterChanged || refusals.includes(null);
    if (somethingHappened && state.started && rules.game.mode === "turns" && state.roster.some(({ bot }) => bot)) {
      room.botsDueMs ??= nowMs + BOT_THINKING_MS;
    }
    if (started && !this.isAttended) room.unwatchedRecords++;
    durability.need(BLOCKING);
    return true;
  }

  /** Adds the moments at which `closeUntimedRecord` will have something to do. */
  planUntimedRecords(deadlines: Deadlines): void {
    const { room } = this.#parts;
    if (isClockStopped(room)) return;
    deadlines.wakeAt(Math.min(this.#nextTimerMs(), room.botsDueMs ?? Infinity));
    for (const { awaySinceMs, arrived } of room.seats)
      if (arrived && awaySinceMs !== null) deadlines.passed(awaySinceMs + BRIEF_ABSENCE_MS);
  }

  /** Runs work that calls the author's code. A throw ends this match, and reaches no other. */
  guard<Out>(nowMs: number, work: () => Out): Out | undefined {
    try {
      return work();
    } catch (error) {
      this.endOnError(error, nowMs);
      return undefined;
    }
  }

  endOnError(error: unknown, nowMs: number): void {
    const { simulation } = this.#parts;
    const known = error instanceof EdgetickError && ["rule_error", "too_large"].includes(error.code);
    const message = known
      ? error.message
      : `${simulation.rules.game.name}: after tick ${simulation.state.tick}: ${messageOf(error)}`;
    const thrown = known && error.cause !== undefined ? error.cause : error;
    this.logs.push(`${message}\n${thrown instanceof Error ? thrown.stack : ""}`);
    this.end(unranked("error", message.slice(0, MAX_REASON_LENGTH)), nowMs, { message, record: this.#applying });
  }

  end(result: Result, nowMs: number, failure: Segment["failure"] = null): void {
    const { simulation, room, journal, durability, ticker, gate } = this.#parts;
    if (room.ended) return;
    room.ended = { atMs: nowMs, result };
    if (simulation.state.started)
      room.outbox = { report: reportOf(simulation.rules.game, room, result, nowMs), attempts: 0, dueMs: nowMs };
    for (const member of gate.members) member.commands = [];
    journal.conclude(result, failure);
    durability.need(BLOCKING);
    ticker.stop();
  }

  #nextTimerMs(): number {
    const { simulation, room } = this.#parts;
    const { started, timers, rounds, clock } = simulation.state;
    if (!started || isClockStopped(room)) return Infinity;
    return room.clockAtMs + Math.min(timers[0]?.[0] ?? Infinity, ...rounds.map(({ due }) => due)) - clock;
  }

  /** Strict lockstep holds a tick until every player has given input for it, or has been waited for long enough. */
  #waitsForInputs(nowMs: number): boolean {
    const { simulation, gate, ticker } = this.#parts;
    const { mode, lockstep } = simulation.rules.game;
    if (mode !== "lockstep" || !lockstep.strictMs) return false;
    const deadlineMs = ticker.nextTickMs + lockstep.strictMs;
    let waits = false;
    for (const connection of gate.connections.values()) {
      if (!connection.member?.seat) continue;
      if (connection.clientTick > simulation.state.tick) connection.lagging = false;
      else if (nowMs >= deadlineMs) connection.lagging = true;
      else waits ||= !connection.lagging;
    }
    this.heldUntilMs = waits ? deadlineMs : 0;
    return waits;
  }

  #apply(gathered: Gathered, nowMs: number): readonly (string | null)[] {
    const { simulation, recorder, journal, replicator, gate, seating, durability } = this.#parts;
    const revealing = simulation.state.rounds.filter((round) => round.revealing);
    this.#applying = gathered.record;
    const outcome = simulation.advance(gathered.record);
    this.#applying = null;
    const { state } = simulation;
    const record = {
      ...gathered.record,
      rewinds: gathered.record.rewinds?.filter(([seat]) => outcome.rewound.has(seat)),
    };
    const hash = hashState(state);
    recorder.applied(gathered, outcome.refusals);
    journal.append(record, hash, state);
    seating.started = state.started;
    // If a restart could take back a hash after plain texts were seen, its sender could choose again.
    const hashesAreIn = state.rounds.some(
      (round) => round.revealing && !revealing.some((old) => old.round === round.round),
    );
    durability.need(hashesAreIn ? BLOCKING : ROUTINE);

    if (outcome.finishedRounds.length > 0) for (const member of gate.members) member.oweRounds(outcome.finishedRounds);
    for (const { connection } of replicator.ticked(record, outcome, hash, gate.members)) {
      if (connection) gate.close(connection, "too_slow", "This client fell too far behind the match's events.", nowMs);
    }
    if (state.result) this.end(state.result, nowMs);
    return outcome.refusals;
  }
}
