import type { BackendLayout } from "../schema/backend-layout.ts";
import type { Some, Value } from "../schema/fields.ts";
import type { TableLayout } from "../schema/layout.ts";
import type {
  AnswerContext,
  BotContext,
  CommandContext,
  Context,
  FinishContext,
  Refusal,
  RevealOf,
  RosterEntry,
  SeatContext,
} from "./context.ts";
import type {
  AnswerShape,
  AnsweredName,
  CommandName,
  CommandShape,
  Definition,
  Entity,
  Options,
  Part,
  ReadonlyWorld,
  Schema,
  SealedName,
  SendShape,
  SignalName,
  TableName,
  Team,
  TimerName,
  World,
} from "./definition.ts";
import type { Done, Game, Hook } from "./game.ts";
import type { Policy } from "./policy.ts";

/** A corner of a box: its coordinates in the order of the grid's axes, or by the last name of each, as in `{ x, z }`. */
type Corner = readonly number[] | { readonly [axis: string]: number };

/** For each table named, the box that an entity fills. With no box, or an empty one, its position counts. */
type Bounds<Entities> = {
  readonly [Name in keyof Entities]?: (
    entity: Entities[Name],
  ) => { readonly min: Corner; readonly max: Corner } | null | undefined;
};

/** Such as `"x"` or `"pos.x"`. */
type NumberPath<Fields> = {
  [Name in keyof Fields & string]: Fields[Name] extends number
    ? Name
    : Fields[Name] extends readonly unknown[] | string | boolean | null
      ? never
      : `${Name}.${NumberPath<Fields[Name]>}`;
}[keyof Fields & string];

/** A grid whose tables and paths are those of this game. */
type GridOf<G extends Definition> = Grid<
  TableName<G>,
  { [Name in TableName<G>]: NumberPath<Omit<Entity<G, Name>, "id" | "owner">> }[TableName<G>],
  Bounds<{ [Name in TableName<G>]: Readonly<Entity<G, Name>> }>
>;

/** Made by `grid`. */
export interface Grid<Around extends string = string, Axis extends string = never, Boxes = {}> {
  readonly cellSize: number;
  readonly around: Around;
  /** The paths of a position's two or three numbers. Default `["x", "y"]`. A table that lacks one is not filtered. */
  readonly axes?: readonly [Axis, Axis] | readonly [Axis, Axis, Axis];
  /** By table, the box of a long or large entity. It is seen from near any part of that box, and sees around all of it. */
  readonly bounds?: Boxes;
  /** A spectator has no entity, so by default sees nothing that has a position. `"all"` shows the whole map. */
  readonly spectators?: "none" | "all";
}

/** A grid with its types erased. */
export type AnyGrid = Grid<string, string, Readonly<Partial<Record<string, Hook>>>>;

/** Who is looking. `seat` and `team` are null for a spectator. */
export interface Viewer<G extends Definition> {
  readonly seat: number | null;
  readonly team: Team<G> | null;
  readonly options: Options<G>;
  readonly roster: readonly RosterEntry<Team<G>>[];
}

/** For each table named, whether a viewer sees an entity. A seat always sees what it owns. */
export type Visibility<G extends Definition> = {
  readonly [Name in TableName<G>]?: (
    entity: Readonly<Entity<G, Name>>,
    world: ReadonlyWorld<G>,
    viewer: Viewer<G>,
  ) => boolean;
};

/** The stored match as plain data, with each table as an array of entities. */
export interface OldMatch {
  readonly version: number;
  readonly world: Readonly<Record<string, unknown>>;
  readonly secret: Readonly<Record<string, unknown>>;
}

export interface BotSettings {
  /** Bots fill the match up to this many seats, and give way to people. Defaults to `seats.min`. */
  readonly fillTo?: number;
  /** How long the first player waits for people before bots fill in. Default 10. */
  readonly afterSeconds?: number;
  /** Whether a bot plays a dropped seat until its player returns. Default true, except in turns mode. */
  readonly takeOver?: boolean;
}

type CommandRules<G extends Definition, Secret> = {
  readonly [Name in CommandName<G>]: Name extends SealedName<G>
    ? (world: World<G>, reveal: RevealOf<G, Name>, ctx: Context<G, Secret>) => Done
    : (world: World<G>, command: Value<CommandShape<G, Name>>, ctx: CommandContext<G, Secret>) => Refusal | Done;
};

export interface RuleHooks<G extends Definition, Secret> {
  /** Runs once, when the match is made and before anyone has joined. */
  readonly setup?: (world: World<G>, ctx: Context<G, Secret>) => Done;
  /** Runs once, when play starts, after the first players' `join`. */
  readonly start?: (world: World<G>, ctx: Context<G, Secret>) => Done;
  readonly join?: (world: World<G>, ctx: SeatContext<G, Secret>) => Done;
  /** Runs when a seat is given up, not when its link drops. What it still owns afterwards is despawned, unless its owner is `"optional"`. */
  readonly leave?: (world: World<G>, ctx: SeatContext<G, Secret>) => Done;
  /** Runs every tick of play, after `control` and `move`. */
  readonly step?: (world: World<G>, ctx: Context<G, Secret>) => Done;
  /** One rule for each command. A sealed command's rule runs once a round, with all that was revealed. */
  readonly commands?: CommandRules<G, Secret>;
  readonly timers?: {
    readonly [Name in TimerName<G>]: (
      world: World<G>,
      payload: Value<Part<G, "timers">[Name]>,
      ctx: Context<G, Secret>,
    ) => Done;
  };
  /** One rule for each call that has an `answer`. It gets null once the call has failed for good. */
  readonly answers?: {
    readonly [Name in AnsweredName<G>]: (
      world: World<G>,
      answer: Value<AnswerShape<G, Name>> | null,
      ctx: AnswerContext<G, Secret, Value<SendShape<G, Name>>>,
    ) => Done;
  };
  readonly signals?: {
    readonly [Name in SignalName<G>]: (
      world: World<G>,
      payload: Value<Part<G, "signals">[Name]>,
      ctx: Context<G, Secret>,
    ) => Done;
  };
  /** Runs once when the match ends, whatever the outcome. After an error it gets the last good state. */
  readonly finish?: (world: World<G>, ctx: FinishContext<G, Secret>) => Done;
  /** What each seat sees: a `grid`, visibility functions, or a list of those that must all agree. */
  readonly interest?: GridOf<G> | Visibility<G> | readonly (GridOf<G> | Visibility<G>)[];
  /** Plays a seat. It may call `ctx.command` and return input: values are held, and presses count once. */
  readonly bot?: (world: ReadonlyWorld<G>, ctx: BotContext<G>) => Some<Part<G, "input">> | undefined;
  readonly bots?: BotSettings;
  /** Runs when a deploy changed the version or the state's fields, after fields were carried over by name. */
  readonly migrate?: (world: World<G>, old: OldMatch, ctx: Context<G, Secret>) => Done;
  /**
   * How long a dropped player keeps the seat. By default it is 30, and a waiting room keeps a seat that nobody needs for
   * ten minutes. In turns mode the default is for good.
   */
  readonly graceSeconds?: number;
  /** Who may watch or have the replay, and where the host may kick and lock. */
  readonly policy?: Policy;
  /** How far back `ctx.rewind` may go. Default 400, at most 1,000. */
  readonly maxRewindMs?: number;
  /**
   * The match has no age limit, and its replay is the most recent stretch: up to an hour, or in turns mode a day. It
   * still ends as `"abandoned"` when nobody has a seat in it.
   */
  readonly endless?: boolean;
  /**
   * Where play runs: on the edge, which is the default, on one player's page, or in lockstep as a mesh of all their pages.
   * The last two need `createPeerClient`. Players can then read everything and forge play, so no match is rated.
   */
  readonly topology?: "edge" | "player" | "mesh";
}

/** The hooks with their types erased. */
export interface Hooks {
  readonly setup?: Hook;
  readonly start?: Hook;
  readonly join?: Hook;
  readonly leave?: Hook;
  readonly step?: Hook;
  readonly commands?: Readonly<Record<string, Hook>>;
  readonly timers?: Readonly<Record<string, Hook>>;
  readonly answers?: Readonly<Record<string, Hook>>;
  readonly signals?: Readonly<Record<string, Hook>>;
  readonly finish?: Hook;
  readonly interest?: object;
  readonly bot?: Hook;
  readonly bots?: BotSettings;
  readonly migrate?: Hook;
  readonly graceSeconds?: number;
  readonly policy?: Policy;
  readonly maxRewindMs?: number;
  readonly endless?: boolean;
  readonly topology?: "edge" | "player" | "mesh";
}

/** Whether players' pages may run these rules. */
export function isCarriable(rules: Rules): boolean {
  return (rules.hooks.topology ?? "edge") !== "edge";
}

export interface Rules<S extends Schema = Schema, Secret = unknown> extends Definition<S> {
  readonly game: Game<S>;
  /** Carries types only; it is absent at run time. */
  readonly "~secret"?: Secret;
  /** @internal */
  readonly hooks: Hooks;
  /** @internal */
  readonly secret: TableLayout;
  /** @internal */
  readonly backendLayout: BackendLayout;
}

/**
 * Shows a seat only the entities in the cells around its own entity in the `around` table: nine, or 27 with three axes.
 *
 * @example
 * defineRules(game, { interest: grid({ cellSize: 256, around: "players" }) });
 */
export function grid<
  const Around extends string,
  const Axis extends string = never,
  Boxes extends Bounds<Record<string, never>> = {},
>(settings: Grid<Around, Axis, Boxes>): Grid<Around, Axis, Boxes> {
  return { ...settings };
}
