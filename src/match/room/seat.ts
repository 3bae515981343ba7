// The kinds of participant in a match: a seat's occupant, a spectator, and a shared screen.
import type { StoredSeat, StoredSpectator } from "../../core/formats/stored-room.ts";
import type { Plain } from "../../core/schema/pack.ts";
import type { Unrevealed } from "../../core/simulation/sealed/kit.ts";
import { CommandInbox } from "../inputs/command-inbox.ts";
import { invariant } from "../invariant.ts";

/**
 * ```
 * reserved ──▶ connected ◀──▶ away
 *                  ▲ ▼         ▲
 *                leaving ──────╯  (when the player asks for the seat again)
 * ```
 * A leaver keeps the seat until their last commands have run. A bot that fills a seat stays `"bot"`.
 */
type PresenceState =
  | { readonly is: "bot" | "connected" }
  | {
      readonly is: "reserved" | "away" | "leaving";
      readonly sinceMs: number;
      /** How long after `sinceMs` the pass was last renewed, if it was. */
      readonly renewedAfterMs?: number | undefined;
    };

/** A player who has been away for less than this may only be reloading the page. */
export const RELOAD_MS = 10_000;

const CONNECTED: PresenceState = { is: "connected" };

/** Someone who holds a pass. A participant outlives each of their connections. */
export abstract class Participant {
  readonly token: string;
  abstract readonly player: string | null;
  /** Null for one who cannot send commands. */
  abstract readonly commands: CommandInbox | null;
  #state: PresenceState;

  protected constructor(token: string, state: PresenceState) {
    this.token = token;
    this.#state = state;
  }

  get presence(): PresenceState["is"] {
    return this.#state.is;
  }

  get isConnected(): boolean {
    return this.#state.is === "connected";
  }

  /** When the participant got the pass or lost the link. Null while connected, and for a bot. */
  get awaySinceMs(): number | null {
    return "sinceMs" in this.#state ? this.#state.sinceMs : null;
  }

  /** When an absent participant's pass was last renewed. `-Infinity` if it has not been. */
  get renewedAtMs(): number {
    return "sinceMs" in this.#state ? this.#state.sinceMs + (this.#state.renewedAfterMs ?? -Infinity) : -Infinity;
  }

  connect(): void {
    invariant(this.presence !== "bot" && !this.isConnected, "only an absent person connects");
    this.#state = CONNECTED;
  }

  disconnect(sinceMs: number): void {
    invariant(this.isConnected, "only a connected participant disconnects");
    this.#state = { is: "away", sinceMs };
  }

  beginLeaving(): void {
    invariant(this.#state.is === "away", "a leaver's socket is closed first");
    this.#state = { ...this.#state, is: "leaving" };
  }

  cancelLeaving(): void {
    if (this.#state.is === "leaving") this.#state = { ...this.#state, is: "away" };
  }

  /** Moves the start of an absent participant's waiting time, and with it every deadline of their pass. */
  setAwaySince(sinceMs: number): void {
    invariant("sinceMs" in this.#state, "only an absent participant has a waiting time");
    this.#state = { ...this.#state, sinceMs };
  }

  renewPass(nowMs: number): void {
    invariant("sinceMs" in this.#state, "only an absent participant's pass is renewed");
    this.#state = { ...this.#state, renewedAfterMs: nowMs - this.#state.sinceMs };
  }

  protected get storedRenewal(): Pick<StoredSeat, "renewedAfterMs"> {
    const renewedAfterMs = "sinceMs" in this.#state ? this.#state.renewedAfterMs : undefined;
    return renewedAfterMs === undefined ? {} : { renewedAfterMs };
  }
}

export class Spectator extends Participant {
  readonly player: string;
  readonly commands: CommandInbox | null = null;

  constructor({ player, token, awaySinceMs, renewedAfterMs }: StoredSpectator) {
    super(token, awaySinceMs === null ? CONNECTED : { is: "away", sinceMs: awaySinceMs, renewedAfterMs });
    this.player = player;
  }

  toStored(): StoredSpectator {
    return { player: this.player, token: this.token, awaySinceMs: this.awaySinceMs, ...this.storedRenewal };
  }
}

const NO_COMMANDS = { stream: "", oldStreams: [], lastCommand: 0, refusals: [] };

/** A spectator who hosts. Its commands are the host's actions, and never reach the rules. */
export class Screen extends Spectator {
  override readonly commands: CommandInbox;

  constructor(stored: StoredSpectator) {
    super(stored);
    this.commands = new CommandInbox(stored.commands ?? NO_COMMANDS);
  }

  override toStored(): StoredSpectator {
    return { ...super.toStored(), commands: this.commands.toStored() };
  }
}

function presenceOf({ player, arrived, awaySinceMs, renewedAfterMs }: StoredSeat): PresenceState {
  if (player === null) return { is: "bot" };
  return awaySinceMs === null ? CONNECTED : { is: arrived ? "away" : "reserved", sinceMs: awaySinceMs, renewedAfterMs };
}

function unlessEmpty(profile: Plain | undefined): Plain | undefined {
  return profile && Object.keys(profile).length > 0 ? profile : undefined;
}

export class Seat extends Participant {
  readonly number: number;
  /** Null for a bot that fills a seat. */
  readonly player: string | null;
  readonly commands: CommandInbox;
  #name: string;
  #profile: Plain | undefined;
  #isClaimed: boolean;
  #team: string | null;
  #isInRoster: boolean;
  #isArrivalStored: boolean;
  #isStoredAsConnected: boolean;
  #isReady: boolean;
  #wantsRematch: boolean;
  #unrevealed: Unrevealed;

  /** A seat for a person starts as reserved. */
  static create(
    who: Pick<StoredSeat, "seat" | "player" | "name" | "token" | "team" | "profile" | "unclaimed">,
    nowMs: number,
  ): Seat {
    const isBot = who.player === null;
    const marks = { arrived: isBot, joined: false, awaySinceMs: isBot ? null : nowMs, ready: isBot, rematch: false };
    return new Seat({ ...who, ...marks, ...NO_COMMANDS, unrevealed: {} });
  }

  constructor(stored: StoredSeat) {
    super(stored.token, presenceOf(stored));
    this.number = stored.seat;
    this.player = stored.player;
    this.#name = stored.name;
    this.#profile = unlessEmpty(stored.profile);
    this.#isClaimed = !stored.unclaimed;
    this.commands = new CommandInbox(stored);
    this.#team = stored.team;
    this.#isInRoster = stored.joined;
    this.#isArrivalStored = stored.arrived;
    this.#isStoredAsConnected = this.isConnected;
    this.#isReady = stored.ready;
    this.#wantsRematch = stored.rematch;
    this.#unrevealed = stored.unrevealed;
  }

  get name(): string {
    return this.#name;
  }

  get profile(): Plain | undefined {
    return this.#profile;
  }

  /** False while the seat is held for a named player who has not asked for it. Nobody has its token until then. */
  get isClaimed(): boolean {
    return this.#isClaimed;
  }

  get isBot(): boolean {
    return this.player === null;
  }

  /** Whether its player has ever connected. */
  get hasArrived(): boolean {
    return this.presence !== "reserved";
  }

  /** False while storage still has the seat as reserved. A crash would let it expire, so its player is not welcomed yet. */
  get isArrivalStored(): boolean {
    return this.#isArrivalStored;
  }

  /** False while storage, or the write in flight, has the player as absent. */
  get isStoredAsConnected(): boolean {
    return this.#isStoredAsConnected;
  }

  /** Whether the rules have seen this occupant join, on this team. */
  get isInRoster(): boolean {
    return this.#isInRoster;
  }

  get team(): string | null {
    return this.#team;
  }

  get isReady(): boolean {
    return this.#isReady;
  }

  get wantsRematch(): boolean {
    return this.#wantsRematch;
  }

  /** The sealed commands that this seat's bot has committed to. */
  get unrevealed(): Unrevealed {
    return this.#unrevealed;
  }

  claim(name: string, profile: Plain | undefined, nowMs: number): void {
    invariant(!this.#isClaimed, "a held seat is claimed once");
    [this.#name, this.#profile, this.#isClaimed] = [name, unlessEmpty(profile), true];
    this.setAwaySince(nowMs);
  }

  enterRoster(): void {
    this.#isInRoster = true;
  }

  /** Its player has arrived on another page, and is not connected to this one. */
  arrive(nowMs: number): void {
    this.connect();
    this.disconnect(nowMs);
    this.#isArrivalStored = true;
  }

  /** Takes over what became of this seat on the page that ran the rules. */
  adopt(isInRoster: boolean, played?: Pick<StoredSeat, "ready" | "unrevealed">): void {
    this.#isInRoster = isInRoster;
    if (played) [this.#isReady, this.#unrevealed] = [played.ready, played.unrevealed];
  }

  /** The rules see the change as a leave and then a join. */
  changeTeam(team: string): void {
    this.#team = team;
    this.#isInRoster = false;
  }

  setReady(isReady: boolean): void {
    this.#isReady = isReady;
  }

  askForRematch(): void {
    this.#wantsRematch = true;
  }

  keepUnrevealed(unrevealed: Unrevealed): void {
    this.#unrevealed = unrevealed;
  }

  /** Call it when a write starts. Returns the function to call when that write is stored. */
  beginWrite(): () => void {
    const { hasArrived, isConnected } = this;
    const commandsStored = this.commands.beginWrite();
    this.#isStoredAsConnected &&= isConnected;
    return () => {
      this.#isArrivalStored = hasArrived;
      this.#isStoredAsConnected = isConnected;
      commandsStored();
    };
  }

  toStored(): StoredSeat {
    return {
      seat: this.number,
      player: this.player,
      name: this.name,
      token: this.token,
      team: this.#team,
      arrived: this.hasArrived,
      joined: this.#isInRoster,
      awaySinceMs: this.awaySinceMs,
      ...this.storedRenewal,
      ready: this.#isReady,
      rematch: this.#wantsRematch,
      ...this.commands.toStored(),
      unrevealed: this.#unrevealed,
      profile: this.profile,
      ...(!this.#isClaimed && { unclaimed: true }),
    };
  }
}
