import type { Rules } from "../../core/game/rules.ts";
import type { Deadlines } from "../deadlines.ts";
import { isForgotten } from "../erasure/mentions.ts";
import { updateHost } from "./host-role.ts";
import type { Passes } from "./passes.ts";
import { rematchWaitEndMs } from "./rematch.ts";
import type { Room } from "./room.ts";
import type { Seat } from "./seat.ts";

const DEFAULT_BOT_WAIT_SECONDS = 10;

/** The number of seats that bots fill a match up to, if it has that many. */
export function botFillOf(rules: Rules): number {
  const { game, hooks } = rules;
  return hooks.bot ? (hooks.bots?.fillTo ?? game.seats.min) : 0;
}

/** Keeps a room's seats in order as time passes: expiry, the host's role, bots, team sizes, and when play starts. */
export class Seating {
  readonly #rules: Rules;
  readonly #room: Room;
  readonly #passes: Passes;

  constructor(rules: Rules, room: Room, passes: Passes) {
    this.#rules = rules;
    this.#room = room;
    this.#passes = passes;
  }

  get capacity(): number {
    return Math.min(this.#room.lifecycle.init.queue?.seats ?? Infinity, this.#rules.game.seats.max);
  }

  get teamSize(): number {
    return Math.ceil(this.capacity / this.#rules.game.teams.length);
  }

  get isPastDropIn(): boolean {
    return this.#room.lifecycle.hasStarted && this.#rules.game.seats.dropIn === false;
  }

  get isClosedToNewcomers(): boolean {
    return this.#room.isLocked || this.isPastDropIn;
  }

  /** The number of seats that bots fill the match up to. */
  get botTarget(): number {
    return Math.min(this.capacity, botFillOf(this.#rules));
  }

  /** The people who count towards starting. */
  get presentPeople(): number {
    return this.#room.people.filter((seat) => this.#isPresent(seat)).length;
  }

  get botCount(): number {
    return this.#room.seats.filter(({ isBot }) => isBot).length;
  }

  /** Whether everyone whom a queue or a line-up chose has connected or been given up on. */
  hasSettled(nowMs: number): boolean {
    const room = this.#room;
    const { isArranged, hasStarted, holdEndMs, init } = room.lifecycle;
    if (!isArranged || room.firstArrivalMs === null || !room.seats.every(({ hasArrived }) => hasArrived)) return false;
    if (!init.lineUp || hasStarted || nowMs >= holdEndMs) return true;
    return (
      this.presentPeople >= init.lineUp.filter(({ player }) => !room.wasKicked(player) && !isForgotten(player)).length
    );
  }

  /** Whether play can begin in this tick. It waits until `update` has freed the overdue seats and added any last bots. */
  shouldStart(nowMs: number): boolean {
    const kept = this.#keptSeats(nowMs).length;
    const awaitsBots = this.#rules.game.seats.dropIn === false && kept < this.botTarget;
    return this.#canStart(nowMs) && kept === this.#room.seats.length && !awaitsBots;
  }

  /** Whether starting now would leave a team empty, with no bot or newcomer to fill it. */
  wouldLeaveTeamEmpty(nowMs: number): boolean {
    const { teams, seats } = this.#rules.game;
    const { isArranged } = this.#room.lifecycle;
    if (seats.dropIn !== false && !this.#room.isLocked && !isArranged) return false;
    const comingBots = Math.max(0, this.botTarget - this.#keptSeats(nowMs).length);
    const filledTeams = new Set(this.#dealtIn(nowMs).map(({ team }) => team)).size + comingBots;
    // An arranged match may start short with any two teams.
    return filledTeams < Math.min(teams.length, seats.min, isArranged ? 2 : Infinity);
  }

  /** How many more people a team, or with no team the match, can take besides `people`. Bots give way, and do not count. */
  openSeats(team?: string, people: readonly Seat[] = this.#room.people): number {
    const inMatch = Math.max(0, this.capacity - people.length);
    if (team === undefined) return inMatch;
    return Math.min(inMatch, Math.max(0, this.teamSize - people.filter((seat) => seat.team === team).length));
  }

  /** The team with the fewest of these seats, and among equals the one with the fewest of all. Null without teams. */
  smallestTeam(counted: readonly Seat[]): string | null {
    const { seats } = this.#room;
    const bySize = (a: string, b: string): number =>
      sizeOf(a, counted) - sizeOf(b, counted) || sizeOf(a, seats) - sizeOf(b, seats);
    return this.#rules.game.teams.toSorted(bySize)[0] ?? null;
  }

  /** Removes a bot from `team` if it has one, and otherwise from the largest team that does. */
  dismissBot(team?: string | null): void {
    const { seats } = this.#room;
    const bots = seats.filter(({ isBot }) => isBot).sort((a, b) => sizeOf(b.team, seats) - sizeOf(a.team, seats));
    this.#room.release(bots.find((seat) => seat.team === team) ?? bots[0]!, "left", "");
  }

  /** Frees the place of each leaver whose last commands have run. */
  releaseLeavers(): void {
    for (const participants of [this.#room.seats, this.#room.spectators]) {
      for (const one of participants) {
        if (one.presence === "leaving" && !one.commands?.next) this.#room.release(one, "left", "You left the match.");
      }
    }
  }

  /** Expires the passes that have waited too long, passes the host's role on, and brings bots in or out. */
  update(deadlines: Deadlines): void {
    const room = this.#room;
    const { nowMs } = deadlines;
    const isWaiting = !room.lifecycle.hasStarted;
    this.#passes.expire(deadlines);
    room.noteIfEmpty(nowMs);
    if (isWaiting) {
      deadlines.reachedOrWake(rematchWaitEndMs(room));
      deadlines.reachedOrWake(room.lifecycle.holdEndMs);
      this.#balanceTeams(nowMs);
    }
    this.#balanceBots(deadlines);
    if (isWaiting && this.#canStart(nowMs)) for (const seat of this.#overdueSeats(nowMs)) this.#passes.revoke(seat);
    const hasEnough = isWaiting && Math.max(this.#dealtIn(nowMs).length, this.botTarget) >= this.#rules.game.seats.min;
    updateHost(room, hasEnough, deadlines);
  }

  #isPresent(seat: Seat): boolean {
    return this.#room.policy.isAsynchronous ? seat.hasArrived : seat.isConnected;
  }

  /** The seats of a waiting room whose players have been away too long to be dealt in. */
  #overdueSeats(nowMs: number): Seat[] {
    const { lifecycle, seats } = this.#room;
    return lifecycle.hasStarted ? [] : seats.filter((seat) => this.#passes.isOverdue(seat, nowMs));
  }

  #keptSeats(nowMs: number): Seat[] {
    const overdue = this.#overdueSeats(nowMs);
    return this.#room.seats.filter((seat) => !overdue.includes(seat));
  }

  /** The seats that would play if the match started now. */
  #dealtIn(nowMs: number): Seat[] {
    return this.#keptSeats(nowMs).filter(({ hasArrived, presence }) => hasArrived && presence !== "leaving");
  }

  #awaitsRematchers(nowMs: number): boolean {
    return !this.#room.lifecycle.hasStarted && nowMs < rematchWaitEndMs(this.#room);
  }

  /** Whether there are enough players, and nobody is left to wait for. */
  #isStartDue(nowMs: number): boolean {
    const { presentPeople } = this;
    const { seats } = this.#rules.game;
    if (presentPeople === 0 || presentPeople + this.botCount < seats.min) return false;
    if (seats.dropIn === false && this.#awaitsRematchers(nowMs)) return false;
    const { isArranged, holdEndMs } = this.#room.lifecycle;
    const isWanted = !this.#room.hostStarts || this.#room.isStartRequested;
    // A queue has no hold, so its match never waits for the host.
    return isArranged ? this.hasSettled(nowMs) && (isWanted || nowMs >= holdEndMs) : isWanted;
  }

  #canStart(nowMs: number): boolean {
    return this.#isStartDue(nowMs) && !this.wouldLeaveTeamEmpty(nowMs);
  }

  /** Moves the latest arrivals to the empty teams, in a room that can expect no newcomer to fill them. */
  #balanceTeams(nowMs: number): void {
    const room = this.#room;
    const { expected } = room.lifecycle.init;
    if (room.lifecycle.isArranged || !this.#isStartDue(nowMs)) return;
    const kept = this.#keptSeats(nowMs);
    const mayGetNewcomer = kept.length < this.capacity && !room.isLocked && expected === undefined;
    if ((mayGetNewcomer && !room.isStartRequested) || kept.some(({ hasArrived }) => !hasArrived)) return;
    const dealtIn = this.#dealtIn(nowMs);
    for (const seat of dealtIn.toReversed()) {
      if (sizeOf(seat.team, dealtIn) > 1 && this.wouldLeaveTeamEmpty(nowMs))
        room.change(null, () => seat.changeTeam(this.smallestTeam(dealtIn)!));
    }
  }

  #balanceBots(deadlines: Deadlines): void {
    const room = this.#room;
    const { nowMs } = deadlines;
    const { game, hooks } = this.#rules;
    // A deploy may have taken the bot rule away.
    while (!hooks.bot && this.botCount > 0) this.dismissBot();
    if (!hooks.bot || room.firstArrivalMs === null || this.isPastDropIn) return;
    const playing = (): number => this.#keptSeats(nowMs).filter(({ hasArrived }) => hasArrived).length;
    while (playing() > this.botTarget && this.botCount > 0) this.dismissBot();
    if (this.#keptSeats(nowMs).length >= this.botTarget || !room.isAttended || this.#awaitsRematchers(nowMs)) return;
    const fillAtMs = room.firstArrivalMs + 1000 * (hooks.bots?.afterSeconds ?? DEFAULT_BOT_WAIT_SECONDS);
    const isLastChance = game.seats.dropIn === false && this.#canStart(nowMs);
    const isDue = room.lifecycle.isArranged
      ? this.hasSettled(nowMs)
      : isLastChance || room.isStartRequested || (!room.hostStarts && deadlines.reachedOrWake(fillAtMs));
    while (isDue && this.#keptSeats(nowMs).length < this.botTarget) {
      if (room.seats.length >= this.capacity) this.#passes.revoke(this.#overdueSeats(nowMs)[0]!);
      room.addSeat(null, this.smallestTeam(this.#keptSeats(nowMs)), nowMs);
    }
  }
}

function sizeOf(team: string | null, seats: readonly Seat[]): number {
  return seats.filter((seat) => seat.team === team).length;
}
