import type { StoredRoom, StoredSeat } from "../../core/formats/stored-room.ts";
import type { Game } from "../../core/game/game.ts";
import { randomHex } from "../../core/math/random.ts";
import type { CloseReason } from "../../core/protocol/close-codes.ts";
import type { Entrant } from "../ports.ts";
import type { Lifecycle } from "./lifecycle.ts";
import type { RoomPolicy } from "./policy.ts";
import type { Recovery } from "./recovery.ts";
import { type Participant, Screen, Seat, Spectator } from "./seat.ts";

/** Kicked and departed players are remembered up to this many each. The oldest is forgotten first. */
export const MAX_REMEMBERED_PLAYERS = 1000;
/** As many as a match has seats. The oldest is forgotten first. */
const MAX_NO_SHOWS = 256;
/** Bounds the stored room. An older pass is refused as `bad_token`. */
const MAX_BANNED_PASSES = 32;
/** 128 bits, so that a token cannot be guessed. */
const TOKEN_WORDS = 4;

export interface RoomListener {
  /** Something changed that must be stored before anyone is told of it. `by` is the player who caused it, if one did. */
  changed(by: string | null): void;
  /** A participant's pass is no longer good. */
  released(participant: Participant, reason: CloseReason, message: string): void;
}

type StoredPart = Pick<
  StoredRoom,
  | "seats"
  | "spectators"
  | "host"
  | "locked"
  | "startRequested"
  | "kicked"
  | "departed"
  | "firstArrivalMs"
  | "emptySinceMs"
  | "noShows"
  | "bannedPasses"
  | "hostIdleSinceMs"
  | "screen"
>;

/** Who is in a match: its seats, its spectators and its host. Admission and Seating decide what changes. */
export class Room {
  readonly game: Game;
  readonly policy: RoomPolicy;
  readonly lifecycle: Lifecycle;
  readonly recovery: Recovery;
  readonly #entropy: () => number;
  readonly #listener: RoomListener;
  #seats: readonly Seat[] = [];
  #seatsInOrder: readonly Seat[] = [];
  #spectators: readonly Spectator[];
  #hostToken: string | null;
  #isLocked: boolean;
  #isStartRequested: boolean;
  #kicked: readonly string[];
  #departed: StoredRoom["departed"];
  #firstArrivalMs: number | null;
  #emptySinceMs: number | null;
  #noShows: readonly string[];
  #bannedPasses: NonNullable<StoredRoom["bannedPasses"]>;
  #hostIdleSinceMs: number | null;
  #screenPlayer: string | null;

  constructor(
    stored: StoredPart,
    context: Pick<Room, "game" | "policy" | "lifecycle" | "recovery">,
    entropy: () => number,
    listener: RoomListener,
  ) {
    ({ game: this.game, policy: this.policy, lifecycle: this.lifecycle, recovery: this.recovery } = context);
    this.#entropy = entropy;
    this.#listener = listener;
    this.#setSeats(stored.seats.map((seat) => new Seat(seat)));
    this.#spectators = stored.spectators.map((one) => (one.commands ? new Screen(one) : new Spectator(one)));
    this.#screenPlayer = stored.screen ?? null;
    this.#hostToken = stored.host;
    this.#isLocked = stored.locked;
    this.#isStartRequested = stored.startRequested;
    this.#kicked = stored.kicked;
    this.#departed = stored.departed;
    this.#firstArrivalMs = stored.firstArrivalMs;
    this.#emptySinceMs = stored.emptySinceMs;
    this.#noShows = stored.noShows ?? [];
    this.#bannedPasses = stored.bannedPasses ?? [];
    this.#hostIdleSinceMs = stored.hostIdleSinceMs ?? null;
  }

  /** In the order that they were taken. */
  get seats(): readonly Seat[] {
    return this.#seats;
  }

  /** In the order of their numbers. */
  get seatsInOrder(): readonly Seat[] {
    return this.#seatsInOrder;
  }

  /** The seats that people hold or have reserved. */
  get people(): Seat[] {
    return this.#seats.filter(({ isBot }) => !isBot);
  }

  get spectators(): readonly Spectator[] {
    return this.#spectators;
  }

  get participants(): Participant[] {
    return [...this.#seats, ...this.#spectators];
  }

  /** The shared screen, while it has a place among the spectators. */
  get screen(): Screen | undefined {
    return this.#screenPlayer === null ? undefined : this.#spectators.find((one) => one instanceof Screen);
  }

  /** The player who is the shared screen whenever they watch. */
  get screenPlayer(): string | null {
    return this.#screenPlayer;
  }

  /** Undefined while the shared screen is the host. */
  get host(): Seat | undefined {
    return this.#seats.find(({ token }) => token === this.#hostToken);
  }

  get isLocked(): boolean {
    return this.#isLocked;
  }

  /** Whether play waits for the host's `start()`, because the game or this match's creator says so. */
  get hostStarts(): boolean {
    return (this.lifecycle.init.start ?? this.game.start) === "host";
  }

  get isStartRequested(): boolean {
    return this.#isStartRequested;
  }

  /** The people who left during play. They still count in the result. */
  get departed(): StoredRoom["departed"] {
    return this.#departed;
  }

  get firstArrivalMs(): number | null {
    return this.#firstArrivalMs;
  }

  /** Since when no person has held a seat. */
  get emptySinceMs(): number | null {
    return this.#emptySinceMs;
  }

  /** Since when this host has kept ready players waiting. */
  get hostIdleSinceMs(): number | null {
    return this.#hostIdleSinceMs;
  }

  /** Whether any player is connected. */
  get isAttended(): boolean {
    return this.#seats.some(({ isConnected }) => isConnected);
  }

  isHost({ token }: Participant): boolean {
    return token === this.#hostToken;
  }

  holds(one: Seat | Screen): boolean {
    return one instanceof Seat ? this.#seats.includes(one) : one === this.screen;
  }

  seatOf(player: string): Seat | undefined {
    return this.#seats.find((seat) => seat.player === player);
  }

  seatNumbered(number: number): Seat | undefined {
    const likely = this.#seatsInOrder[number];
    return likely?.number === number ? likely : this.#seats.find((seat) => seat.number === number);
  }

  /** A bot's token opens nothing. */
  participantWith(token: string): Participant | undefined {
    return this.participants.find((one) => one.token === token && one.presence !== "bot");
  }

  wasKicked(player: string): boolean {
    return this.#kicked.includes(player);
  }

  /** The reason of the ban that took this pass away, if one did. */
  banOf(token: string): string | undefined {
    return this.#bannedPasses.find(([banned]) => banned === token)?.[1];
  }

  /** Whether this player let a pass expire unused, and has not taken up a seat since. */
  wasNoShow(player: string): boolean {
    return this.#noShows.includes(player);
  }

  /** Gives a seat, by default the lowest free one, to a person or with null to a bot. The first person is the host. */
  addSeat(
    person: Entrant | null,
    team: string | null,
    nowMs: number,
    place?: Pick<StoredSeat, "seat" | "unclaimed">,
  ): void {
    let number = place?.seat ?? 0;
    if (!place) while (this.#seatsInOrder[number]?.number === number) number++;
    const { player = null, name = `Bot ${number + 1}` } = person ?? {};
    const seat = Seat.create(
      { seat: number, player, name, token: this.#newToken(), team, profile: person?.profile, ...place },
      nowMs,
    );
    this.#setSeats([...this.#seats, seat]);
    if (person) [this.#hostToken, this.#emptySinceMs] = [this.#hostToken ?? seat.token, null];
    this.#listener.changed(player);
  }

  addSpectator(player: string, nowMs: number, isScreen = player === this.#screenPlayer): Spectator {
    const spectator = new (isScreen ? Screen : Spectator)({ player, token: this.#newToken(), awaySinceMs: nowMs });
    if (isScreen) [this.#screenPlayer, this.#hostToken] = [player, this.host?.token ?? spectator.token];
    this.#spectators = [...this.#spectators, spectator];
    this.#listener.changed(player);
    return spectator;
  }

  /** On a page: adds someone whom the anchor has admitted. */
  adopt(one: Seat | Spectator): void {
    if (one instanceof Seat) this.#setSeats([...this.#seats, one]);
    else this.#spectators = [...this.#spectators, one];
    if (one instanceof Screen) this.#screenPlayer = one.player;
  }

  /** Frees a seat or a spectator's place. An ended match keeps its seats, because they give access to the replay. */
  release(participant: Participant, reason: CloseReason, message: string): void {
    this.#listener.released(participant, reason, message);
    this.recovery.settle(participant.token);
    if (participant instanceof Seat && this.lifecycle.ended) return;
    this.#setSeats(this.#seats.filter((seat) => seat !== participant));
    this.#spectators = this.#spectators.filter((spectator) => spectator !== participant);
    this.#listener.changed(participant.player);
    // The room counts as empty from now, and not from when its last player left.
    if (participant instanceof Screen) this.#emptySinceMs = null;
    if (!(participant instanceof Seat) || participant.player === null) return;
    const { player, name, team } = participant;
    if (reason === "kicked") this.#kicked = [...this.#kicked, player].slice(-MAX_REMEMBERED_PLAYERS);
    if (!this.lifecycle.hasStarted || !participant.hasArrived) return;
    const others = this.#departed.filter((one) => one.player !== player);
    const expires = this.policy.maxLifetimeMs === Infinity && !this.lifecycle.init.queue?.rated;
    const leaver = { player, name, team, ...(expires && { tick: this.lifecycle.tick }) };
    this.#departed = [...others, leaver].slice(-MAX_REMEMBERED_PLAYERS);
  }

  /** An endless match remembers a leaver for as long as its replay shows them, unless a rating is at stake. */
  forgetDepartedBefore(firstTick: number): void {
    if (firstTick > 0) this.#departed = this.#departed.filter(({ tick = Infinity }) => tick >= firstTick);
  }

  /** Kicks a player whether or not they are here now, since their join may be on its way. */
  expel(player: string, message: string): void {
    for (const one of this.participants) if (one.player === player) this.release(one, "kicked", message);
    if (!this.wasKicked(player))
      this.change(null, () => (this.#kicked = [...this.#kicked, player].slice(-MAX_REMEMBERED_PLAYERS)));
  }

  /** Closes a banned player's places. The room does not keep them out: their index does, for as long as the ban lasts. */
  evict(player: string, reason: string): void {
    for (const one of this.participants.filter((some) => some.player === player)) {
      this.release(one, "banned", reason);
      if (this.participantWith(one.token)) continue;
      this.change(null, () => {
        this.#bannedPasses = [...this.#bannedPasses, [one.token, reason] as const].slice(-MAX_BANNED_PASSES);
      });
    }
  }

  /** Makes a change that a participant caused, or with null the match itself, and has it stored before anyone is told. */
  change(by: Participant | null, apply: () => void): void {
    apply();
    this.#listener.changed(by?.player ?? null);
  }

  /** A reserved seat's player has connected for the first time. */
  noteArrival(seat: Seat, nowMs: number): void {
    this.#noShows = this.#noShows.filter((player) => player !== seat.player);
    this.change(seat, () => (this.#firstArrivalMs ??= nowMs));
  }

  /** It is stored with the release that follows. */
  noteNoShow(player: string): void {
    if (!this.wasNoShow(player)) this.#noShows = [...this.#noShows, player].slice(-MAX_NO_SHOWS);
  }

  noteIfEmpty(nowMs: number): void {
    if (this.#seats.every(({ isBot }) => isBot)) this.#emptySinceMs ??= nowMs;
  }

  /** Moves the start of every wait on, so that the server's downtime is not part of it. */
  skipDowntime(downtimeMs: number, nowMs: number): void {
    const moved = (sinceMs: number): number => Math.min(nowMs, sinceMs + downtimeMs);
    for (const one of this.participants) if (one.awaySinceMs !== null) one.setAwaySince(moved(one.awaySinceMs));
    if (this.lifecycle.hasStarted) return;
    if (this.#firstArrivalMs !== null) this.#firstArrivalMs = moved(this.#firstArrivalMs);
    if (this.#hostIdleSinceMs !== null) this.#hostIdleSinceMs = moved(this.#hostIdleSinceMs);
  }

  setHost(host: Seat | Screen | undefined): void {
    const token = host?.token ?? null;
    if (token !== this.#hostToken) this.change(null, () => ([this.#hostToken, this.#hostIdleSinceMs] = [token, null]));
  }

  setHostIdle(isIdle: boolean, nowMs: number): void {
    if (isIdle !== (this.#hostIdleSinceMs !== null))
      this.change(this.host ?? null, () => (this.#hostIdleSinceMs = isIdle ? nowMs : null));
  }

  /** Call this, and `requestStart`, within `change`. */
  setLocked(isLocked: boolean): void {
    this.#isLocked = isLocked;
  }

  requestStart(): void {
    this.#isStartRequested = true;
  }

  toStored(): StoredPart {
    return {
      seats: this.#seats.map((seat) => seat.toStored()),
      spectators: this.#spectators.map((spectator) => spectator.toStored()),
      host: this.#hostToken,
      locked: this.#isLocked,
      startRequested: this.#isStartRequested,
      kicked: this.#kicked,
      departed: this.#departed,
      firstArrivalMs: this.#firstArrivalMs,
      emptySinceMs: this.#emptySinceMs,
      ...(this.#noShows.length > 0 && { noShows: this.#noShows }),
      ...(this.#bannedPasses.length > 0 && { bannedPasses: this.#bannedPasses }),
      ...(this.#hostIdleSinceMs !== null && { hostIdleSinceMs: this.#hostIdleSinceMs }),
      ...(this.#screenPlayer !== null && { screen: this.#screenPlayer }),
    };
  }

  #newToken(): string {
    return randomHex(this.#entropy, TOKEN_WORDS);
  }

  #setSeats(seats: readonly Seat[]): void {
    this.#seats = seats;
    this.#seatsInOrder = seats.toSorted((a, b) => a.number - b.number);
  }
}
