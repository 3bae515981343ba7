import type { RosterEntry } from "../../core/game/context.ts";
import type { Round } from "../../core/simulation/sealed/round.ts";
import type { Birth, TickEvent } from "../../core/simulation/simulation.ts";
import { entryOf } from "../../core/simulation/state.ts";
import type { Seat } from "../room/seat.ts";

/** Several seconds of a very busy match. A client that falls further behind is closed, and starts afresh. */
const MAX_BACKLOG_EVENTS = 20_000;
const MAX_BACKLOG_BIRTHS = 1000;
const MAX_BACKLOG_ROUNDS = 100;

export interface Dated<Item> {
  readonly tick: number;
  readonly item: Item;
}

/** The events, births and finished rounds on their way to one participant. It outlives a connection. */
export class Backlog {
  /** Null for a spectator. */
  readonly seat: Seat | null;
  /** Events and births are kept until a receipt covers them, so that they survive a reconnection. */
  #events: Dated<TickEvent>[] = [];
  #births: Dated<Birth>[] = [];
  #sentTick = -1;
  #finishedRounds: Round[] = [];

  constructor(seat: Seat | null) {
    this.seat = seat;
  }

  /** A seat gets no events until the rules have seen it join. */
  get isListening(): boolean {
    return this.seat?.isInRoster ?? true;
  }

  get hasUnsentEvents(): boolean {
    return (this.#events.at(-1)?.tick ?? -1) > this.#sentTick;
  }

  get hasUnsentBirths(): boolean {
    return (this.#births.at(-1)?.tick ?? -1) > this.#sentTick;
  }

  get hasFinishedRounds(): boolean {
    return this.#finishedRounds.length > 0;
  }

  get unsentEvents(): Dated<TickEvent>[] {
    return this.#events.filter(({ tick }) => tick > this.#sentTick);
  }

  get unsentBirths(): Dated<Birth>[] {
    return this.#births.filter(({ tick }) => tick > this.#sentTick);
  }

  /** Undefined for a spectator. */
  entryIn(roster: readonly RosterEntry[]): RosterEntry | undefined {
    return this.seat ? entryOf(roster, this.seat.number) : undefined;
  }

  /** Whether this seat's own input has just spawned that entity. */
  hasOwnBirth(id: number): boolean {
    return this.#births.some(({ item }) => item.id === id && item.cause.seat === this.seat?.number);
  }

  /** Returns false if that pushed out an event which was never sent. */
  addEvent(tick: number, event: TickEvent): boolean {
    if (this.#events.push({ tick, item: event }) <= MAX_BACKLOG_EVENTS) return true;
    return this.#events.splice(0, MAX_BACKLOG_EVENTS / 4).at(-1)!.tick <= this.#sentTick;
  }

  /** A birth only spares a predicted entity a flicker, so old ones can be dropped. */
  addBirth(tick: number, birth: Birth): void {
    if (this.#births.push({ tick, item: birth }) > MAX_BACKLOG_BIRTHS) this.#births.shift();
  }

  addFinishedRounds(rounds: readonly Round[]): void {
    this.#finishedRounds = [...this.#finishedRounds, ...rounds].slice(-MAX_BACKLOG_ROUNDS);
  }

  takeFinishedRounds(): Round[] {
    return this.#finishedRounds.splice(0);
  }

  markSent(tick: number): void {
    this.#sentTick = tick;
  }

  /** A new connection gets everything that was not acknowledged. */
  markUnsent(): void {
    this.#sentTick = -1;
  }

  acknowledge(tick: number): void {
    if (this.#events.length > 0 && this.#events[0]!.tick <= tick)
      this.#events = this.#events.filter((event) => event.tick > tick);
    if (this.#births.length > 0) this.#births = this.#births.filter((birth) => birth.tick > tick);
  }

  /** Forgets what the ticks after this one did, because they were taken back. */
  rollBack(tick: number): void {
    this.#events = this.#events.filter((event) => event.tick <= tick);
    this.#births = [];
    this.#finishedRounds = [];
  }
}
