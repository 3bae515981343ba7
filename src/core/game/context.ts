import type { Random } from "../math/random.ts";
import type { PayloadArgument, Some, Value } from "../schema/fields.ts";
import type {
  CallName,
  CommandName,
  CommandShape,
  Definition,
  EventName,
  Options,
  Part,
  Profile,
  ReadonlyWorld,
  SealedName,
  SendShape,
  Team,
  TimerName,
} from "./definition.ts";

export interface RosterEntry<TeamName extends string = string> {
  readonly seat: number;
  readonly name: string;
  readonly team: TeamName | null;
  /** Whether the rules' `bot` plays this seat, for good or while its player is away. */
  readonly bot: boolean;
  readonly connected: boolean;
}

export interface Result<TeamName extends string = string> {
  /** `"finished"` when a rule called `ctx.end`. Only that outcome has ranks. */
  readonly outcome: "finished" | "abandoned" | "expired" | "error";
  readonly reason: string;
  /** Best first. Rank 1 wins, and equal ranks draw. */
  readonly ranks: readonly {
    readonly seat: number;
    readonly name: string;
    readonly team: TeamName | null;
    readonly bot: boolean;
    readonly rank: number;
  }[];
}

/** Who gets an event. Everyone does by default, spectators too. Given several of these, a player must meet them all. */
export type Audience<TeamName extends string = string> =
  | { readonly seat: number }
  | { readonly team: TeamName }
  | { readonly seeing: { readonly id: number } };

export interface Ending<TeamName extends string = string> {
  /** A seat or a team that takes rank 1. The others tie behind it. */
  readonly winner?: number | TeamName | null;
  /** Ranks by seat, lowest best. Seats left out come last. With neither this nor `winner`, all draw. */
  readonly ranks?: Readonly<Record<number, number>>;
  /** Shown to the players, as `result.reason`. */
  readonly reason?: string;
}

interface Facts<G extends Definition> {
  readonly tick: number;
  /** The seconds that this tick covers. */
  readonly dt: number;
  readonly options: Options<G>;
  /** The occupied seats in seat order. Seats can have gaps, so look one up with `find`. */
  readonly roster: readonly RosterEntry<Team<G>>[];
  readonly random: Random;
}

/** What `move` and `physics` get. They run on the server and, for predicted tables, on clients. */
export interface MoveContext<G extends Definition> extends Facts<G> {
  /** What the game's `engine.create` made. Read it afresh in each hook, since a restore replaces it. */
  readonly engine: Part<G, "engine">;
  emit<Name extends EventName<G>>(
    name: Name,
    ...rest: [...PayloadArgument<Part<G, "events">[Name]>, audience?: Audience<Team<G>>]
  ): void;
  /** The world as that seat saw it when it gave this tick's input, read-only. */
  rewind(seat: number): ReadonlyWorld<G>;
}

/** What `control` gets. */
export interface ControlContext<G extends Definition> extends MoveContext<G> {
  readonly seat: number;
}

/** What rules get. A helper that reads `ctx.secret` gives its type too, as in `Context<G, { word: string }>`. */
export interface Context<G extends Definition, Secret = unknown> extends MoveContext<G> {
  /**
   * The seconds of play so far. Store `ctx.time + 30` in the world to show a countdown against `match.time`.
   * It stays 0 in the waiting room, so test `ctx.started` before comparing times in `join` or a command.
   */
  readonly time: number;
  /** Whether play has started. Joins, leaves and commands also run in the waiting room. */
  readonly started: boolean;
  /** State that is stored and never sent. */
  readonly secret: Secret;
  /** Runs a timer after that many seconds of play. */
  after<Name extends TimerName<G>>(
    seconds: number,
    name: Name,
    ...rest: PayloadArgument<Part<G, "timers">[Name]>
  ): void;
  /** Drops the pending timers of that name, or only those whose payload has the given values. */
  cancel<Name extends TimerName<G>>(name: Name, matching?: Some<Part<G, "timers">[Name]>): void;
  /** Opens a round of a sealed command. Each of its two steps, commit and reveal, may take `seconds`. */
  collect(name: SealedName<G>, round: { readonly seconds: number; readonly seats?: readonly number[] }): void;
  /**
   * Shows this tick to nobody until it is stored, so that a crash cannot take back what players saw.
   * A tick in which a command changes `secret` or a hidden field does so by itself.
   */
  commit(): void;
  /**
   * Calls the backend once this tick is stored. With a `seat`, the handler gets that player's id, and their calls keep
   * their order. It throws if that seat is not in `ctx.roster`.
   */
  call<Name extends CallName<G>>(
    name: Name,
    ...rest: [...PayloadArgument<SendShape<G, Name>>, about?: { readonly seat: number }]
  ): void;
  /** Removes a player, who cannot come back to this match. `leave` runs in a later tick. */
  kick(seat: number, reason?: string): void;
  /** The seat of the waiting room's host, or null if no player is the host. */
  readonly host: number | null;
  /** Ends the match at the end of this tick. Only the first call counts. */
  end(ending?: Ending<Team<G>>): void;
}

/** What `join` and `leave` get. */
export interface SeatContext<G extends Definition, Secret = unknown> extends Context<G, Secret> {
  readonly seat: number;
  readonly team: Team<G> | null;
  /** What the backend's `join` said of this player. A bot has the defaults. Each hook gets its own copy. */
  readonly profile: Profile<G>;
}

/** What an answer's rule gets. */
export interface AnswerContext<G extends Definition, Secret = unknown, Sent = unknown> extends Context<G, Secret> {
  /** What the call sent. */
  readonly sent: Sent;
  /** The seat that the call named. Null if it named none, or that player has left. */
  readonly seat: number | null;
}

/** What `finish` gets. */
export interface FinishContext<G extends Definition, Secret = unknown> extends Context<G, Secret> {
  readonly result: Result<Team<G>>;
}

export interface Refusal {
  readonly refused: string;
}

export interface CommandContext<G extends Definition, Secret = unknown> extends SeatContext<G, Secret> {
  /** Undoes everything that this command did, and rejects the sender's promise with the reason. */
  refuse(reason: string): Refusal;
}

export interface BotContext<G extends Definition> extends Facts<G> {
  readonly seat: number;
  readonly team: Team<G> | null;
  /** Only an engine with no `save`. Replays do not run bots, so a bot must not touch one that changes. */
  readonly engine: Part<G, "engine">;
  /** The sealed commands whose open round still waits for this seat. */
  readonly collecting: readonly SealedName<G>[];
  command<Name extends CommandName<G>>(name: Name, ...rest: PayloadArgument<CommandShape<G, Name>>): void;
}

/** How a round of a sealed command came out. */
export interface Reveal<Payload = unknown> {
  readonly round: number;
  readonly revealed: readonly { readonly seat: number; readonly command: Payload }[];
  /** `absent` never committed, `withheld` never revealed, and `mismatch` revealed something else. */
  readonly faults: readonly { readonly seat: number; readonly fault: "absent" | "withheld" | "mismatch" }[];
}

export type RevealOf<G extends Definition, Name extends CommandName<G>> = Reveal<Value<CommandShape<G, Name>>>;
