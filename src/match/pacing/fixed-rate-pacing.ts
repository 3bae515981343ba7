import type { Deadlines } from "../deadlines.ts";
import { MAX_COMMANDS_A_SEAT_A_TICK } from "../inputs/command-intake.ts";
import { BLOCKING } from "../persistence/write-scheduler.ts";
import type { TickPermit } from "../ports.ts";
import type { Pacing, PacingContext, PacingPlan } from "./pacing.ts";
import { TickClock } from "./tick-clock.ts";

const EVERY_SOURCE = { inputs: true, bots: true };

/** Ticks at the game's rate while a player is connected. */
export class FixedRatePacing implements Pacing {
  readonly #context: PacingContext;
  readonly #clock: TickClock;
  #isRunning = false;

  constructor(context: PacingContext) {
    this.#context = context;
    this.#clock = new TickClock(context.room.game.tickRate);
  }

  get clock(): TickClock | null {
    return this.#isRunning && !this.#context.room.lifecycle.ended ? this.#clock : null;
  }

  get minInputEvery(): number {
    return 1;
  }

  clockSinceLastTick(): number {
    return 0;
  }

  startClock(permit: TickPermit, nowMs: number): void {
    if (this.#isRunning || permit !== "run" || !this.#wantsToStart) return;
    this.#isRunning = true;
    this.#clock.restart(nowMs);
  }

  tickBeforeSending(permit: TickPermit, nowMs: number): boolean {
    const { room, intake, records, turnClock, writes } = this.#context;
    if (permit === "stop") this.#isRunning = false;
    if (writes.holdsTicks) return false;
    const sendsBefore = this.#sendsSoFar;
    while (permit === "run" && this.clock && this.#clock.nextTickMs <= nowMs && !this.holdsTick(this.#clock, nowMs)) {
      for (const seat of room.seats)
        if (seat.commands.next) intake.settleWithoutTick(seat, nowMs, MAX_COMMANDS_A_SEAT_A_TICK);
      this.#context.execute(records.build(1, nowMs, EVERY_SOURCE), nowMs);
      this.#clock.ticked(nowMs);
      // A deploy may make the match turn-based, and its timers must then count from here.
      turnClock.tickedAt(nowMs);
      if (!room.isAttended && !records.hasUnrecorded(nowMs)) this.#isRunning = false;
    }
    return this.#sendsSoFar !== sendsBefore;
  }

  /** With nobody connected the clock stands still, so what the backend is waiting for gets a tick that covers no time. */
  tickAfterSending(nowMs: number): boolean {
    const { room, records, writes, backend } = this.#context;
    if (this.#isRunning || room.lifecycle.ended || writes.isWriting || backend.tickDueMs > nowMs) return false;
    this.#context.execute(records.build(0, nowMs, { inputs: false, bots: false, commandsOf: [] }), nowMs);
    writes.request(BLOCKING);
    return true;
  }

  plan({ nowMs }: Deadlines): PacingPlan {
    const clock = this.clock ? "running" : this.#wantsToStart ? "wanted" : "none";
    const heldUntilMs = this.#context.writes.holdsTicks ? nowMs + this.#clock.tickMs : this.heldUntilMs;
    const nextTickMs = Math.ceil(Math.max(this.clock?.nextTickMs ?? Infinity, heldUntilMs));
    return { clock, nextTickMs, timerMs: Infinity };
  }

  /** When a tick that is being held back runs anyway. */
  protected get heldUntilMs(): number {
    return 0;
  }

  /** Decides whether the tick that is due must wait. */
  protected holdsTick(_clock: TickClock, _nowMs: number): boolean {
    return false;
  }

  get #wantsToStart(): boolean {
    const { room } = this.#context;
    return !room.lifecycle.ended && room.isAttended;
  }

  get #sendsSoFar(): number {
    const { state, rules } = this.#context.simulation;
    return Math.floor((state.tick * rules.game.sendRate) / rules.game.tickRate);
  }
}
