import type { Deadlines } from "../deadlines.ts";
import { BRIEF_ABSENCE_MS, type PendingTick, takeOverAtMs } from "../inputs/tick-record-builder.ts";
import { BLOCKING, ROUTINE } from "../persistence/write-scheduler.ts";
import type { TickPermit } from "../ports.ts";
import type { Seat } from "../room/seat.ts";
import type { Pacing, PacingContext, PacingPlan } from "./pacing.ts";

/** Enough for 256 waiting commands of a seat to share a write, and few enough that the others' moves hardly wait. */
const MAX_TICKS_A_WRITE = 8;

/**
 * Paces waiting rooms and turn-based play. A tick runs only for a command, a timer, a bot's move or a roster change, and
 * is stored before anyone sees it. So a player who is past their write budget waits for it, and then one write covers all
 * that they sent meanwhile.
 */
export class EventDrivenPacing implements Pacing {
  readonly clock = null;
  readonly minInputEvery = 1;
  readonly #context: PacingContext;
  /** True when a command was settled with no write, so that only another poll will send its answer. */
  #needsPoll = false;

  constructor(context: PacingContext) {
    this.#context = context;
  }

  clockSinceLastTick(nowMs: number): number {
    const { room, turnClock } = this.#context;
    return room.lifecycle.phase === "playing" ? nowMs - turnClock.lastTickMs : 0;
  }

  startClock(): void {}

  /** It runs no tick. An overdue timer is put off here, so that the welcomes which follow show the right time. */
  tickBeforeSending(_permit: TickPermit, nowMs: number): boolean {
    const { room, turnClock, writes, broadcaster } = this.#context;
    const timerMs = this.#nextTimerMs;
    const delayMs = timerMs <= nowMs && !room.lifecycle.ended ? room.recovery.postpone(timerMs) - timerMs : 0;
    if (delayMs <= 0) return false;
    turnClock.setBack(delayMs);
    writes.request(ROUTINE);
    broadcaster.welcomeAgain();
    return false;
  }

  tickAfterSending(nowMs: number): boolean {
    const { room, turnClock, writes } = this.#context;
    this.#needsPoll = false;
    if (room.lifecycle.ended || writes.isWriting || writes.holdsSends) return false;
    turnClock.catchUp(room.isAttended, nowMs);
    if (!this.#tick(nowMs)) return false;
    for (let ticks = 1; ticks < MAX_TICKS_A_WRITE && this.#readySeats(nowMs).length > 0; ticks++)
      if (!this.#tick(nowMs)) break;
    return true;
  }

  plan(deadlines: Deadlines): PacingPlan {
    const { room, intake, turnClock } = this.#context;
    const { nowMs } = deadlines;
    let timerMs = this.#needsPoll ? nowMs : Infinity;
    for (const seat of room.lifecycle.ended ? [] : room.seats) {
      const allowsAtMs = intake.allowsAtMs(seat);
      if (allowsAtMs > nowMs) timerMs = Math.min(timerMs, allowsAtMs);
    }
    if (!room.lifecycle.ended && !turnClock.isStopped) {
      deadlines.wakeAt(Math.min(this.#nextTimerMs, turnClock.botsDueMs));
      for (const seat of room.seats) {
        if (!seat.hasArrived || seat.awaySinceMs === null) continue;
        deadlines.reachedOrWake(seat.awaySinceMs + BRIEF_ABSENCE_MS);
        deadlines.reachedOrWake(takeOverAtMs(room, seat));
      }
    }
    return { clock: "none", nextTickMs: Infinity, timerMs };
  }

  /** The seats with a command that their budgets allow now. */
  #readySeats(nowMs: number): Seat[] {
    const { room, intake } = this.#context;
    return room.seats.filter((seat) => seat.commands.next && intake.allowsAtMs(seat) <= nowMs);
  }

  /** Returns whether there was a tick to run. */
  #tick(nowMs: number): boolean {
    const { simulation, room, intake, turnClock, writes } = this.#context;
    for (const seat of this.#readySeats(nowMs)) if (intake.settleWithoutTick(seat, nowMs)) this.#needsPoll = true;
    const pending = this.#nextTick(nowMs);
    if (!pending) return false;

    const { elapsed, leaves = [], roster = [], commands = [] } = pending.record;
    const wasStarted = simulation.state.started;
    turnClock.tickedAt(wasStarted ? turnClock.lastTickMs + elapsed : nowMs);
    const refusals = this.#context.execute(pending, nowMs);
    pending.senders.forEach((sender, index) => sender && intake.chargeWrite(sender[0], refusals[index] === null));
    for (const seat of this.#payersFor(pending, nowMs)) intake.chargeWrite(seat, false);
    const { state } = simulation;
    // Bots whose every move was refused would only try the same again.
    const somethingHappened = commands.length === 0 || leaves.length + roster.length > 0 || refusals.includes(null);
    if (somethingHappened && room.policy.isAsynchronous && state.started && state.roster.some(({ bot }) => bot))
      turnClock.wakeBots(nowMs);
    if (wasStarted && !room.isAttended) turnClock.countUnwatchedTick();
    writes.request(BLOCKING);
    return true;
  }

  /** The seats whose roster entries change, and whose budgets allow a write for that. The others' changes go along. */
  #payersFor({ record: { roster = [] } }: PendingTick, nowMs: number): Seat[] {
    const { room, intake } = this.#context;
    const seats = roster.flatMap(({ seat }) => room.seatNumbered(seat) ?? []);
    return seats.filter(({ player }) => intake.writeAllowedAtMs(player) <= nowMs);
  }

  /** Null when nothing calls for a tick. */
  #nextTick(nowMs: number): PendingTick | null {
    const { simulation, records, turnClock } = this.#context;
    const timerMs = this.#nextTimerMs;
    const elapsed = simulation.state.started ? turnClock.elapsedMs(Math.min(timerMs, nowMs)) : 0;
    // A timer that has run out comes before a command that arrived after it, however late this poll is.
    // But the rules must first see who has gone, or the timer could name a winner whom the report counts as a leaver.
    if (timerMs <= nowMs) {
      const withRoster = records.build(elapsed, nowMs, { inputs: false, bots: false, commandsOf: [] });
      return withRoster.record.leaves?.length ? withRoster : { record: { elapsed }, senders: [] };
    }
    const bots = turnClock.botsDueMs <= nowMs;
    const pending = records.build(elapsed, nowMs, { inputs: false, bots, commandsOf: this.#readySeats(nowMs) });
    if (bots) turnClock.botsMoved();
    const { leaves = [], commands = [], start } = pending.record;
    if (this.#context.backend.tickDueMs <= nowMs) return pending;
    return start || leaves.length + commands.length + this.#payersFor(pending, nowMs).length > 0 ? pending : null;
  }

  /** When the next of the rules' timers, or a sealed round's deadline, is due in real time. */
  get #nextTimerMs(): number {
    const { simulation, turnClock } = this.#context;
    const { started, timers, rounds, clock } = simulation.state;
    if (!started || turnClock.isStopped) return Infinity;
    return turnClock.lastTickMs + Math.min(timers[0]?.[0] ?? Infinity, ...rounds.map(({ due }) => due)) - clock;
  }
}
