import type { Rules } from "../../core/game/rules.ts";
import type { Deadlines } from "../deadlines.ts";
import type { Room } from "./room.ts";
import { Seat } from "./seat.ts";

/** Long enough for a slow phone to open its socket, and short enough that the others will wait. */
const RESERVATION_MS = 20_000;
/** A host who reloads the page is still the host. */
const HOST_GRACE_MS = 10_000;
const DEFAULT_BOT_WAIT_SECONDS = 10;
/** Time to read a result and ask for the rematch, in a game that nobody can join late. */
const REMATCH_WAIT_MS = 30_000;

/** The number of seats that bots fill a match up to, if it has that many. */
export function botFillOf(rules: Rules): number {
  const { game, hooks } = rules;
  return hooks.bot ? (hooks.bots?.fillTo ?? game.seats.min) : 0;
}

/** Keeps a room's seats in order as time passes: expiry, the host's role, bots, team sizes, and when play starts. */
export class Seating {
  readonly #rules: Rules;
  readonly #room: Room;
  /** Whether a rematch is holding its start for players who have yet to ask for it. */
  #waitsForRematchers = false;

  constructor(rules: Rules, room: Room) {
    this.#rules = rules;
    this.#room = room;
  }

  get capacity(): number {
    return Math.min(this.#room.lifecycle.init.queue?.seats ?? Infinity, this.#rules.game.seats.max);
  }

  get teamSize(): number {
    return Math.ceil(this.capacity / this.#rules.game.teams.length);
  }

  get isClosedToNewcomers(): boolean {
    return this.#room.isLocked || this.#isPastDropIn;
  }

  /** The number of seats that bots fill the match up to. */
  get botTarget(): number {
    return Math.min(this.capacity, botFillOf(this.#rules));
  }

  /** Whether everyone whom a queue matched has connected or been given up on. */
  get queueHasSettled(): boolean {
    const { lifecycle, firstArrivalMs, seats } = this.#room;
    return lifecycle.init.queue !== null && firstArrivalMs !== null && seats.every(({ hasArrived }) => hasArrived);
  }

  /** The people who count towards starting. */
  get presentPeople(): number {
    const { people, policy } = this.#room;
    return people.filter((seat) => (policy.isAsynchronous ? seat.hasArrived : seat.isConnected)).length;
  }

  get botCount(): number {
    return this.#room.seats.filter(({ isBot }) => isBot).length;
  }

  /** Whether play can begin now. */
  get shouldStart(): boolean {
    const { presentPeople } = this;
    if (presentPeople === 0 || presentPeople + this.botCount < this.#rules.game.seats.min) return false;
    return this.#room.lifecycle.init.queue ? this.queueHasSettled : this.#startsByItself || this.#room.isStartRequested;
  }

  /** How many more people a team, or with no argument the match, can take. Bots give way, so they do not count. */
  openSeats(team?: string): number {
    const { people } = this.#room;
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
        if (one.presence === "leaving" && !(one instanceof Seat && one.commands.next))
          this.#room.release(one, "left", "You left the match.");
      }
    }
  }

  /** Expires the passes that have waited too long, passes the host's role on, and brings bots in or out. */
  update(deadlines: Deadlines): void {
    const room = this.#room;
    const { lifecycle } = room;
    for (const seat of room.seats) {
      const { awaySinceMs, hasArrived, presence } = seat;
      if (awaySinceMs === null) continue;
      const isOverdue = deadlines.reachedOrWake(awaySinceMs + (hasArrived ? room.policy.graceMs : RESERVATION_MS));
      if (isOverdue && presence !== "leaving") room.release(seat, "bad_token", "The seat has expired.");
    }
    for (const spectator of room.spectators) {
      if (spectator.awaySinceMs !== null && deadlines.reachedOrWake(spectator.awaySinceMs + RESERVATION_MS))
        room.release(spectator, "bad_token", "The pass has expired.");
    }
    room.noteIfEmpty(deadlines.nowMs);
    const wouldLockOut =
      !lifecycle.hasStarted &&
      this.#rules.game.seats.dropIn === false &&
      room.people.filter(({ hasArrived }) => hasArrived).length < (lifecycle.init.expected ?? 0);
    this.#waitsForRematchers = wouldLockOut && !deadlines.reachedOrWake(lifecycle.createdAtMs + REMATCH_WAIT_MS);
    this.#passHostOn(deadlines);
    this.#balanceBots(deadlines);
  }

  get #isPastDropIn(): boolean {
    return this.#room.lifecycle.hasStarted && this.#rules.game.seats.dropIn === false;
  }

  get #startsByItself(): boolean {
    return this.#rules.game.start === "auto" && !this.#waitsForRematchers;
  }

  #passHostOn(deadlines: Deadlines): void {
    const room = this.#room;
    const { host } = room;
    if (host?.isConnected) return;
    const heir = room.seats.find(({ isConnected }) => isConnected);
    if (host && (!heir || !deadlines.reachedOrWake(host.awaySinceMs! + HOST_GRACE_MS))) return;
    room.setHost(heir ?? room.people[0]);
  }

  #balanceBots(deadlines: Deadlines): void {
    const room = this.#room;
    const { game, hooks } = this.#rules;
    // A deploy may have taken the bot rule away.
    while (!hooks.bot && this.botCount > 0) this.dismissBot();
    if (!hooks.bot || room.firstArrivalMs === null || this.#isPastDropIn) return;
    const playing = (): number => room.seats.filter(({ hasArrived }) => hasArrived).length;
    while (playing() > this.botTarget && this.botCount > 0) this.dismissBot();
    if (room.seats.length >= this.botTarget || !room.isAttended) return;
    const fillAtMs = room.firstArrivalMs + 1000 * (hooks.bots?.afterSeconds ?? DEFAULT_BOT_WAIT_SECONDS);
    const isLastChance = game.seats.dropIn === false && this.shouldStart;
    const isDue = room.lifecycle.init.queue
      ? this.queueHasSettled
      : isLastChance || room.isStartRequested || (this.#startsByItself && deadlines.reachedOrWake(fillAtMs));
    while (isDue && room.seats.length < this.botTarget)
      room.addSeat(null, this.smallestTeam(room.seats), deadlines.nowMs);
  }
}

function sizeOf(team: string | null, seats: readonly Seat[]): number {
  return seats.filter((seat) => seat.team === team).length;
}
