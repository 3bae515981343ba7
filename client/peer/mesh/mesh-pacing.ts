import { RECORDED_HASH } from "../../../src/core/formats/segment.ts";
import { hashState } from "../../../src/core/simulation/state-hash.ts";
import type { Deadlines } from "../../../src/match/deadlines.ts";
import type { PendingTick } from "../../../src/match/inputs/tick-record-builder.ts";
import type { Pacing, PacingContext, PacingPlan } from "../../../src/match/pacing/pacing.ts";
import type { TickPermit } from "../../../src/match/ports.ts";
import { BotMoves } from "./bot-moves.ts";
import type { Exchange } from "./exchange.ts";
import { windowTicksOf } from "../../../src/match/mesh/limits.ts";
import type { LineUp } from "./line-up.ts";
import { forgetHeardRefusals, mergeMoves, movesOf } from "./merge-parts.ts";
import { MeshClock } from "./mesh-clock.ts";
import { OwnMoves } from "./own-moves.ts";
import { encodePart } from "./part-codec.ts";

/** After a stall, a page runs this many ticks and then lets its messages and its drawing have a turn. */
const MAX_TICKS_A_POLL = 8;

/**
 * Paces a member's Authority. On the clock it contributes this member's part of each tick. It runs a tick as soon as
 * every player's part of it has come.
 */
export class MeshPacing implements Pacing {
  /** The Session is in this page, so its packets cost nothing. */
  readonly minInputEvery = 1;
  readonly timing: MeshClock;
  readonly #context: PacingContext;
  readonly #lineUp: LineUp;
  readonly #exchange: Exchange;
  readonly #windowTicks: number;
  readonly #seatCount: number;
  /** Null for a spectator. */
  readonly own: OwnMoves | null;
  readonly #onRan: (tick: PendingTick) => void;
  /** For each seat that this member speaks for, its own first. */
  readonly #bots: ReadonlyMap<number, BotMoves>;
  #isHalted = false;
  #isLeftToEdge = false;

  constructor(
    context: PacingContext,
    lineUp: LineUp,
    exchange: Exchange,
    self: number,
    onRan: (tick: PendingTick) => void,
  ) {
    const { simulation, room } = context;
    // A page that fetches the match late may find a seat already freed. The anchor has then recalled the mesh.
    const numbers = lineUp.players[lineUp.placeOf(self)]?.seats ?? [];
    const seats = numbers.flatMap((number) => room.seatNumbered(number) ?? []);
    this.#context = context;
    this.#lineUp = lineUp;
    this.#exchange = exchange;
    this.#windowTicks = windowTicksOf(room.game);
    this.#seatCount = room.seats.length;
    this.own = seats[0] ? new OwnMoves(context, seats[0]) : null;
    this.#onRan = onRan;
    this.#bots = new Map(seats.map((seat) => [seat.number, new BotMoves(context, seat)]));
    this.timing = new MeshClock(room.game.tickRate, () => simulation.state.tick);
  }

  get clock(): MeshClock | null {
    return this.timing.originMs === null || this.#context.room.lifecycle.ended ? null : this.timing;
  }

  /** True once no more ticks will run in this term: the match has ended, a seat was freed, or `halt` was called. */
  get isOver(): boolean {
    const { lifecycle, seats } = this.#context.room;
    return this.#isHalted || lifecycle.ended !== null || seats.length !== this.#seatCount;
  }

  /** Whether the room must change, which only the edge can do. */
  get needsEdge(): boolean {
    return this.#isLeftToEdge || this.own?.needsEdge === true || this.#context.room.seats.length !== this.#seatCount;
  }

  /** When there is next a tick to run or to contribute to. */
  get dueMs(): number {
    return this.isOver ? Infinity : this.#canRun ? -Infinity : this.#contributeAtMs;
  }

  halt(): void {
    this.#isHalted = true;
  }

  /** A shared screen has sent a command. */
  leaveToEdge(): void {
    this.#isLeftToEdge = true;
  }

  clockSinceLastTick(): number {
    return 0;
  }

  /** The member starts the clock, once it has heard from everyone. */
  startClock(): void {}

  tickBeforeSending(_permit: TickPermit, nowMs: number): boolean {
    const { simulation } = this.#context;
    const { tick } = simulation.state;
    while (!this.isOver && this.#contributeAtMs <= nowMs) this.#contribute(nowMs);
    // The others wait for these parts, so they go before this page spends time on ticks.
    this.#exchange.sendIfDue(this.timing.originMs);
    while (!this.isOver && this.#canRun && simulation.state.tick < tick + MAX_TICKS_A_POLL) this.#run(nowMs);
    return simulation.state.tick > tick;
  }

  tickAfterSending(): boolean {
    return false;
  }

  plan({ nowMs }: Deadlines): PacingPlan {
    return { clock: this.clock ? "running" : "none", nextTickMs: Math.max(nowMs, this.dueMs), timerMs: Infinity };
  }

  get #canRun(): boolean {
    const { simulation, writes } = this.#context;
    return this.clock !== null && this.#exchange.completeTick > simulation.state.tick && !writes.holdsTicks;
  }

  /** In strict lockstep a part waits for the Session's input, as a tick does on the edge. */
  get #contributeAtMs(): number {
    const { simulation, room } = this.#context;
    const { tick, nextTickMs } = this.timing;
    if (this.own && tick >= simulation.state.tick + this.#windowTicks) return Infinity;
    return nextTickMs + (this.own?.isLateFor(tick + 1) ? (room.game.lockstep.strictMs ?? 0) : 0);
  }

  #contribute(nowMs: number): void {
    const tick = this.timing.tick + 1;
    this.timing.ticked(this.#exchange.originsMs);
    if (!this.own) return;
    const [standIn, ...others] = [...this.#bots.values()].map((bot) => bot.take(tick));
    const own = this.own.take(tick, nowMs);
    const moves = [{ ...own, commands: [...own.commands, ...standIn!.commands] }, ...others];
    this.#exchange.contribute(tick, encodePart(this.#context.room.game.layout, moves));
  }

  #run(nowMs: number): void {
    const context = this.#context;
    const before = context.simulation.state;
    const tick = before.tick + 1;
    const parts = this.#exchange.partsAt(tick);
    const moves = movesOf(context, this.#lineUp, parts);
    const pending = mergeMoves(context, this.#lineUp, moves);
    context.execute(pending, nowMs);
    forgetHeardRefusals(context, moves);
    this.own?.ran(tick);
    this.#exchange.confirm(parts, hashState(context.simulation.state, RECORDED_HASH, before));
    if (this.isOver) return;
    this.#onRan(pending);
    for (const [seat, bot] of this.#bots) bot.think(this.#lineUp.isBotAt(seat, tick + 1));
  }
}
