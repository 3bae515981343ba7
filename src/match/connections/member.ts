import type { RosterEntry } from "../../core/game/context.ts";
import type { NumberedCommand } from "../../core/protocol/messages.ts";
import type { Round } from "../../core/simulation/sealed/round.ts";
import type { Birth, TickEvent } from "../../core/simulation/simulation.ts";
import { entryOf } from "../../core/simulation/state.ts";
import type { Seat, Spectator } from "../room/room.ts";
import type { Connection } from "./connection.ts";

/** Several seconds of a very busy match. A client that falls further behind is closed, and starts afresh. */
const MAX_BACKLOG_EVENTS = 20_000;
const MAX_BACKLOG_BIRTHS = 1000;
const MAX_BACKLOG_ROUNDS = 100;

export interface Dated<Item> {
  readonly tick: number;
  readonly item: Item;
}

/** A seat or a spectator while the match is in memory: what it has asked for, and what it is owed. */
export class Member {
  readonly holder: Seat | Spectator;
  /** Null for a spectator. */
  readonly seat: Seat | null;
  connection: Connection | null = null;
  commands: NumberedCommand[] = [];
  /** It has said that it is leaving, and its last commands have yet to run. */
  leaving = false;
  /** False while storage has its seat as only reserved, which a crash would leave to expire. */
  arrivalIsStored: boolean;
  /** The last command whose effect is in storage. */
  answered: number;
  /** Kept until a receipt covers them, so that they survive a reconnection. */
  events: Dated<TickEvent>[] = [];
  births: Dated<Birth>[] = [];
  /** The tick up to which events and births have been sent. */
  eventsSentTick = -1;
  finishedRounds: Round[] = [];

  constructor(holder: Seat | Spectator) {
    this.holder = holder;
    this.seat = "seat" in holder ? holder : null;
    this.answered = this.seat?.lastCommand ?? 0;
    this.arrivalIsStored = this.seat?.arrived ?? true;
  }

  get unsentEvents(): Dated<TickEvent>[] {
    return this.events.filter((event) => event.tick > this.eventsSentTick);
  }

  /** Undefined for a spectator. */
  entryIn(roster: readonly RosterEntry[]): RosterEntry | undefined {
    return this.seat ? entryOf(roster, this.seat.seat) : undefined;
  }

  /** Returns false if that pushed out an event which was never sent. */
  owe(tick: number, event: TickEvent): boolean {
    if (this.events.push({ tick, item: event }) <= MAX_BACKLOG_EVENTS) return true;
    return this.events.splice(0, MAX_BACKLOG_EVENTS / 4).at(-1)!.tick <= this.eventsSentTick;
  }

  /** Births only spare a predicted entity a flicker, so old ones can go. */
  oweBirth(tick: number, birth: Birth): void {
    if (this.births.push({ tick, item: birth }) > MAX_BACKLOG_BIRTHS) this.births.shift();
  }

  oweRounds(rounds: readonly Round[]): void {
    this.finishedRounds = [...this.finishedRounds, ...rounds].slice(-MAX_BACKLOG_ROUNDS);
  }

  /** The ticks since the last write have been taken back, and their commands, events and births with them. */
  forgetUnstored(storedTick: number): void {
    this.events = this.events.filter((event) => event.tick <= storedTick);
    this.births = [];
    this.finishedRounds = [];
    if (!this.seat) return;
    this.seat.lastCommand = this.answered;
    this.seat.refusals = this.seat.refusals.filter(([number]) => number <= this.answered);
  }

  forgetEventsUpTo(tick: number): void {
    if (this.events.length > 0 && this.events[0]!.tick <= tick)
      this.events = this.events.filter((event) => event.tick > tick);
    if (this.births.length > 0) this.births = this.births.filter((birth) => birth.tick > tick);
  }
}
