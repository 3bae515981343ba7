import { fail } from "../../core/errors.ts";
import type { Rules } from "../../core/game/rules.ts";
import { randomHex } from "../../core/math/random.ts";
import type { CloseReason } from "../../core/protocol/close-codes.ts";
import type { Pass } from "../../core/protocol/messages.ts";
import type { Deadlines } from "../deadlines.ts";
import type { Entrant } from "../ports.ts";
import { type Room, type Seat, type Spectator, isConnected, isPerson } from "./room.ts";

/** Long enough for a slow phone to open its socket, and short enough that the others will wait. */
const RESERVATION_MS = 20_000;
/** Renewing a reservation costs a write, so one that is this fresh is left as it is. */
const RENEW_AFTER_MS = 2000;
const DEFAULT_GRACE_SECONDS = 30;
/** A host who reloads the page is still the host. */
const HOST_GRACE_MS = 10_000;
const DEFAULT_BOT_WAIT_SECONDS = 10;
/** Time to read a result and ask for the rematch, in a game that nobody can join late. */
const REMATCH_WAIT_MS = 30_000;
/** Spectators cost as much to feed as players do. */
export const MAX_SPECTATORS = 200;
/** Kicked and departed players are remembered up to this many each, the oldest forgotten first. */
const MAX_REMEMBERED = 1000;
const TOKEN_WORDS = 4;

export function graceMsOf({ game, hooks }: Rules): number {
  return 1000 * (hooks.graceSeconds ?? (game.mode === "turns" ? Infinity : DEFAULT_GRACE_SECONDS));
}

/** The number of seats that bots fill a match up to, if it has that many. */
export function botFillOf({ game, hooks }: Rules): number {
  return hooks.bot ? (hooks.bots?.fillTo ?? game.seats.min) : 0;
}

/** What seating needs from the sockets' side. */
interface Holders {
  /** A pass is no longer good. */
  evicted(token: string, reason: CloseReason, message: string): void;
  /** Such a seat is freed once its last commands have run, and not before. */
  isLeaving(token: string): boolean;
}

/** Who holds which seat. Nothing here waits, so two joins can never claim one seat. */
export class Seating {
  /** Set on any change that must be stored before it is announced. */
  changed = false;
  started = false;
  readonly #rules: Rules;
  readonly #room: Room;
  readonly #entropy: () => number;
  readonly #holders: Holders;
  #awaitsOthers = false;

  constructor(rules: Rules, room: Room, entropy: () => number, holders: Holders) {
    this.#rules = rules;
    this.#room = room;
    this.#entropy = entropy;
    this.#holders = holders;
  }

  get capacity(): number {
    return Math.min(this.#room.init.queue?.seats ?? Infinity, this.#rules.game.seats.max);
  }

  get closedToNewcomers(): boolean {
    return this.#room.locked || (this.started && this.#rules.game.seats.dropIn === false);
  }

  /** How many more people a team, or with no argument the match, can take. */
  roomFor(team?: string): number {
    const people = this.#room.seats.filter(isPerson);
    const inMatch = Math.max(0, this.capacity - people.length);
    if (team === undefined) return inMatch;
    const teamSize = Math.ceil(this.capacity / this.#rules.game.teams.length);
    return Math.min(inMatch, Math.max(0, teamSize - people.filter((seat) => seat.team === team).length));
  }

  admit(entrants: readonly Entrant[], nowMs: number): Omit<Pass, "code">[] {
    const room = this.#room;
    const { teams } = this.#rules.game;
    const seatOf = ({ player }: Entrant): Seat | undefined => room.seats.find((seat) => seat.player === player);
    const newcomers = [...new Map(entrants.filter((one) => !seatOf(one)).map((one) => [one.player, one])).values()];
    if (newcomers.length > 0) {
      for (const { player, team } of newcomers) {
        this.#checkWelcome(player);
        if (team !== undefined && !teams.includes(team))
          fail("bad_team", `There is no such team. The teams are: ${teams.join(", ") || "none"}.`);
      }
      if (this.closedToNewcomers)
        fail("locked", room.locked ? "The host has locked this match." : "This match has already started.");
      if (newcomers.length > this.roomFor()) fail("full", "This match is full.");
    }
    const partyTeam = this.#smallestTeam(isPerson);
    for (const { player, name, team = partyTeam ?? undefined } of newcomers) {
      // A queue has balanced its teams already, and they may be of unequal sizes.
      const granted =
        team !== undefined && (room.init.queue || this.roomFor(team) > 0) ? team : this.#smallestTeam(isPerson);
      if (room.seats.length >= this.capacity) this.#dismissBot(granted);
      const seat = this.#add(player, name, granted, nowMs);
      room.host ??= seat.token;
      room.emptySinceMs = null;
    }
    return entrants.map((entrant) => {
      const seat = seatOf(entrant)!;
      // In a queue's match the others are waiting, so nobody can put the deadline off.
      if (!seat.arrived && !room.init.queue) this.#renew(seat, nowMs);
      return { seat: seat.seat, token: seat.token, returning: seat.arrived };
    });
  }

  watch(player: string, nowMs: number): Omit<Pass, "code"> {
    const { spectators } = this.#room;
    this.#checkWelcome(player);
    let spectator = spectators.find((one) => one.player === player);
    if (!spectator) {
      if (spectators.length >= MAX_SPECTATORS) fail("full", `This match has its ${MAX_SPECTATORS} spectators.`);
      spectators.push((spectator = { player, token: randomHex(this.#entropy, TOKEN_WORDS), awaySinceMs: nowMs }));
      this.changed = true;
    }
    this.#renew(spectator, nowMs);
    return { seat: null, token: spectator.token };
  }

  /** Frees a seat or a spectator's place. An ended match keeps its seats, which give access to the replay. */
  release(token: string, reason: CloseReason, message: string): void {
    const room = this.#room;
    const seat = room.seats.find((one) => one.token === token);
    this.#holders.evicted(token, reason, message);
    if (seat && room.ended) return;
    room.seats = room.seats.filter((one) => one !== seat);
    room.spectators = room.spectators.filter((one) => one.token !== token);
    this.changed = true;
    if (!seat?.player) return;
    const { player, name, team } = seat;
    if (reason === "kicked") room.kicked = [...room.kicked, player].slice(-MAX_REMEMBERED);
    if (!this.started || !seat.arrived) return;
    room.departed = [...room.departed.filter((one) => one.player !== player), { player, name, team }].slice(
      -MAX_REMEMBERED,
    );
  }

  /** Expires what has waited too long, passes the host's role on, and brings bots in or out. */
  update(deadlines: Deadlines): void {
    const room = this.#room;
    const graceMs = graceMsOf(this.#rules);
    for (const { token, awaySinceMs, arrived } of room.seats) {
      const overdue = awaySinceMs !== null && deadlines.passed(awaySinceMs + (arrived ? graceMs : RESERVATION_MS));
      if (overdue && !this.#holders.isLeaving(token)) this.release(token, "bad_token", "The seat has expired.");
    }
    for (const { token, awaySinceMs } of room.spectators) {
      if (awaySinceMs !== null && deadlines.passed(awaySinceMs + RESERVATION_MS))
        this.release(token, "bad_token", "The pass has expired.");
    }
    if (!room.seats.some(isPerson)) room.emptySinceMs ??= deadlines.nowMs;
    const isShort = room.seats.filter((seat) => isPerson(seat) && seat.arrived).length < (room.init.expected ?? 0);
    const wouldLockOut = isShort && !this.started && this.#rules.game.seats.dropIn === false;
    this.#awaitsOthers = wouldLockOut && !deadlines.passed(room.createdAtMs + REMATCH_WAIT_MS);
    this.#passHost(deadlines);
    this.#fillWithBots(deadlines);
  }

  /** Whether play can begin now. */
  get shouldStart(): boolean {
    const { game } = this.#rules;
    const room = this.#room;
    const present = room.seats.filter((seat) => seat.arrived && (seat.awaySinceMs === null || game.mode === "turns"));
    if (present.length < game.seats.min || !present.some(isPerson)) return false;
    return room.init.queue ? this.queueHasSettled : this.#startsByItself || room.startRequested;
  }

  /** Whether everyone whom a queue matched has connected or been given up on. */
  get queueHasSettled(): boolean {
    return (
      this.#room.init.queue !== null &&
      this.#room.firstArrivalMs !== null &&
      this.#room.seats.every((seat) => seat.arrived)
    );
  }

  /** The number of seats that bots fill the match up to. */
  get botTarget(): number {
    return Math.min(this.capacity, botFillOf(this.#rules));
  }

  get #startsByItself(): boolean {
    return this.#rules.game.start === "auto" && !this.#awaitsOthers;
  }

  /** A pass that is asked for again must not expire on its way to the socket. */
  #renew(holder: Seat | Spectator, nowMs: number): void {
    if (holder.awaySinceMs === null || nowMs - holder.awaySinceMs < RENEW_AFTER_MS) return;
    holder.awaySinceMs = nowMs;
    this.changed = true;
  }

  #checkWelcome(player: string): void {
    const result = this.#room.ended?.result;
    if (result) fail("ended", `This match has ended.${result.outcome === "error" ? ` ${result.reason}` : ""}`);
    if (this.#room.kicked.includes(player)) fail("kicked", "The host removed you from this match.");
  }

  #add(player: string | null, name: string | null, team: string | null, awaySinceMs: number | null): Seat {
    const { seats } = this.#room;
    let number = 0;
    while (seats.some(({ seat }) => seat === number)) number++;
    const seat: Seat = {
      seat: number,
      player,
      name: name ?? `Bot ${number + 1}`,
      token: randomHex(this.#entropy, TOKEN_WORDS),
      team,
      arrived: player === null,
      joined: false,
      awaySinceMs,
      ready: player === null,
      rematch: false,
      stream: "",
      oldStreams: [],
      lastCommand: 0,
      refusals: [],
      unrevealed: {},
    };
    seats.push(seat);
    this.changed = true;
    return seat;
  }

  #sizeOf(team: string | null, counts: (seat: Seat) => boolean = () => true): number {
    return this.#room.seats.filter((seat) => seat.team === team && counts(seat)).length;
  }

  #smallestTeam(counts?: (seat: Seat) => boolean): string | null {
    const bySize = (a: string, b: string): number =>
      this.#sizeOf(a, counts) - this.#sizeOf(b, counts) || this.#sizeOf(a) - this.#sizeOf(b);
    return [...this.#rules.game.teams].sort(bySize)[0] ?? null;
  }

  /** Takes a bot from `team` if it has one, and otherwise from the largest team that does. */
  #dismissBot(team?: string | null): void {
    const bots = this.#room.seats
      .filter((seat) => !isPerson(seat))
      .sort((a, b) => this.#sizeOf(b.team) - this.#sizeOf(a.team));
    const bot = bots.find((seat) => seat.team === team) ?? bots[0]!;
    this.release(bot.token, "left", "");
  }

  #passHost(deadlines: Deadlines): void {
    const room = this.#room;
    const host = room.seats.find((seat) => seat.token === room.host);
    if (host?.awaySinceMs === null) return;
    const heir = room.seats.find(isConnected);
    if (host && (!heir || !deadlines.passed(host.awaySinceMs + HOST_GRACE_MS))) return;
    const token = (heir ?? room.seats.find(isPerson))?.token ?? null;
    this.changed ||= token !== room.host;
    room.host = token;
  }

  #fillWithBots(deadlines: Deadlines): void {
    const room = this.#room;
    const { game, hooks } = this.#rules;
    // A deploy has taken the bot rule away.
    while (!hooks.bot && !room.seats.every(isPerson)) this.#dismissBot();
    if (!hooks.bot || room.firstArrivalMs === null || (this.started && game.seats.dropIn === false)) return;
    const playing = (): number => room.seats.filter((seat) => seat.arrived).length;
    while (playing() > this.botTarget && !room.seats.every(isPerson)) this.#dismissBot();
    if (room.seats.length >= this.botTarget || !room.seats.some(isConnected)) return;
    const waitMs = 1000 * (hooks.bots?.afterSeconds ?? DEFAULT_BOT_WAIT_SECONDS);
    const isLastChance = game.seats.dropIn === false && this.shouldStart;
    const due = room.init.queue
      ? this.queueHasSettled
      : isLastChance || room.startRequested || (this.#startsByItself && deadlines.passed(room.firstArrivalMs + waitMs));
    while (due && room.seats.length < this.botTarget) this.#add(null, null, this.#smallestTeam(), null);
  }
}
