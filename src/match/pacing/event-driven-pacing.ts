import type { Deadlines } from "../deadlines.ts";
import { BRIEF_ABSENCE_MS, type PendingTick } from "../inputs/tick-record-builder.ts";
import { BLOCKING, ROUTINE } from "../persistence/write-scheduler.ts";
import type { Schedule } from "../ports.ts";
import type { Pacing, PacingContext } from "./pacing.ts";

const NO_CLOCK = { clock: "none", nextTickMs: Infinity } as const;

/**
 * Paces waiting rooms and turn-based play. A tick runs only for a command, a timer, a bot's move or a roster change, and
 * is stored before anyone sees it.
 */
export class EventDrivenPacing implements Pacing {
  readonly clock = null;
  readonly minInputEvery = 1;
  readonly #context: PacingContext;

  constructor(context: PacingContext) {
    this.#context = context;
  }

  clockSinceLastTick(nowMs: number): number {
    const { room, turnClock } = this.#context;
    return room.lifecycle.phase === "playing" ? nowMs - turnClock.lastTickMs : 0;
  }

  startClock(): void {}

  tickBeforeSending(): boolean {
    return false;
  }

  tickAfterSending(nowMs: number): boolean {
    const { simulation, room, records, turnClock, writes } = this.#context;
    if (room.lifecycle.ended || writes.isWriting || writes.holdsSends) return false;
    turnClock.catchUp(room.isAttended, nowMs);
    if (records.hasCommands) writes.request(ROUTINE);
    records.settleCommandsWithoutTick();
    const pending = this.#nextTick(nowMs);
    if (!pending) return false;

    const { elapsed, leaves = [], roster = [], commands = [] } = pending.record;
    const wasStarted = simulation.state.started;
    turnClock.tickedAt(wasStarted ? turnClock.lastTickMs + elapsed : nowMs);
    const refusals = this.#context.execute(pending, nowMs);
    const { state } = simulation;
    // Bots whose every move was refused would only try the same again.
    const somethingHappened = commands.length === 0 || leaves.length + roster.length > 0 || refusals.includes(null);
    if (somethingHappened && room.policy.isAsynchronous && state.started && state.roster.some(({ bot }) => bot))
      turnClock.wakeBots(nowMs);
    if (wasStarted && !room.isAttended) turnClock.countUnwatchedTick();
    writes.request(BLOCKING);
    return true;
  }

  plan(deadlines: Deadlines): Pick<Schedule, "clock" | "nextTickMs"> {
    const { room, turnClock } = this.#context;
    if (room.lifecycle.ended || turnClock.isStopped) return NO_CLOCK;
    deadlines.wakeAt(Math.min(this.#nextTimerMs, turnClock.botsDueMs));
    for (const { awaySinceMs, hasArrived } of room.seats)
      if (hasArrived && awaySinceMs !== null) deadlines.reachedOrWake(awaySinceMs + BRIEF_ABSENCE_MS);
    return NO_CLOCK;
  }

  /** Null when nothing calls for a tick. */
  #nextTick(nowMs: number): PendingTick | null {
    const { simulation, records, turnClock } = this.#context;
    const timerMs = this.#nextTimerMs;
    const elapsed = simulation.state.started ? turnClock.elapsedMs(Math.min(timerMs, nowMs)) : 0;
    // A timer that has run out comes before a command that arrived after it, however late this poll is.
    if (timerMs <= nowMs) return { record: { elapsed }, senders: [] };
    const bots = turnClock.botsDueMs <= nowMs;
    const pending = records.build(elapsed, nowMs, { inputs: false, bots });
    if (bots) turnClock.botsMoved();
    const { leaves = [], roster = [], commands = [], start } = pending.record;
    return start || leaves.length + roster.length + commands.length > 0 ? pending : null;
  }

  /** When the next of the rules' timers, or a sealed round's deadline, is due in real time. */
  get #nextTimerMs(): number {
    const { simulation, turnClock } = this.#context;
    const { started, timers, rounds, clock } = simulation.state;
    if (!started || turnClock.isStopped) return Infinity;
    return turnClock.lastTickMs + Math.min(timers[0]?.[0] ?? Infinity, ...rounds.map(({ due }) => due)) - clock;
  }
}
