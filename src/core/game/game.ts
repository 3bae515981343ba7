import type { BackendParts } from "../schema/backend-layout.ts";
import type { Shape, StateShape, Value } from "../schema/fields.ts";
import { type Layout, type Parts, type SealedKit, compileLayout } from "../schema/layout.ts";
import { checkEarly } from "./check-early.ts";
import type { ControlContext, MoveContext } from "./context.ts";
import type { Definition, Entity, Input, Schema, TableName, World } from "./definition.ts";
import type { BindingHooks, EngineHooks } from "./engine.ts";

export type Mode = "realtime" | "lockstep" | "turns";

/** What a hook returns. Unlike `void` alone, this refuses a promise, so an async hook is a type error. */
export type Done = undefined | void;

export interface Seats {
  readonly min: number;
  readonly max: number;
  /** Whether people may join once play has started. Default true. */
  readonly dropIn?: boolean;
  /** The same setting as the game's `start`, which wins if both are given. */
  readonly start?: "auto" | "host";
}

export interface GameSettings<G extends Definition> {
  /** Letters, digits, `-` and `_`. It appears in URLs and names the game's storage. */
  readonly name: string;
  /** Raise it when a deploy changes what the rules do. Default 1. */
  readonly version?: number;
  readonly mode?: Mode;
  /** Ticks a second. Default 30. */
  readonly tickRate?: number;
  /** Snapshots, or lockstep turns, a second. Defaults to `tickRate`. */
  readonly sendRate?: number;
  readonly seats: Seats;
  /** Whether play starts by itself at `seats.min`, the default, or waits for the host. */
  readonly start?: "auto" | "host";
  readonly lockstep?: {
    /** Makes a turn wait this long for every player. By default it waits for nobody. */
    readonly strictMs?: number;
    /** Predicts ahead of the confirmed turn and re-simulates, for action games. */
    readonly rollback?: boolean;
  };
  /** Applies one seat's input: on the server, and predicted on that seat's client. */
  readonly control?: (world: World<G>, input: Readonly<Input<G>>, ctx: ControlContext<G>) => Done;
  /** Moves each entity of a table: on the server, and on clients where the table is predicted. */
  readonly move?: {
    readonly [Name in TableName<G>]?: (entity: Entity<G, Name>, world: World<G>, ctx: MoveContext<G>) => Done;
  };
  /** Runs once a tick after `move`, for the whole world: on the server, and predicted on each player's client. */
  readonly physics?: (world: World<G>, ctx: MoveContext<G>) => Done;
  /** Sends each player the others' held inputs, so that their client runs `control` for every seat. */
  readonly shareInputs?: boolean;
}

/** A hook with its types erased. Its caller passes what the typed definition promised. */
export type Hook = (...args: unknown[]) => unknown;

export interface Game<S extends Schema = Schema> extends Definition<S> {
  readonly name: string;
  readonly version: number;
  readonly mode: Mode;
  readonly tickRate: number;
  readonly sendRate: number;
  readonly seats: Seats;
  readonly start: "auto" | "host";
  readonly teams: readonly S["team"][];
  /** A hash of the schema. A client whose fingerprint differs from the server's is told to update. */
  readonly fingerprint: number;
  /** @internal */
  readonly layout: Layout;
  /** @internal The argument of `defineGame`, as its author wrote it. */
  readonly definition: Parts &
    BackendParts & {
      readonly move?: object;
      readonly physics?: Hook | undefined;
      readonly engine?: BindingHooks;
      readonly shareInputs?: boolean;
    };
  /** @internal */
  readonly lockstep: { readonly strictMs?: number; readonly rollback?: boolean };
  /** @internal */
  readonly control: Hook | undefined;
  /** @internal One entry for each table of the layout. */
  readonly move: readonly (Hook | undefined)[];
  /** @internal Present when a command is sealed, so that other games do not bundle it. */
  readonly sealing: SealedKit | undefined;
}

type Shapes = { readonly [name: string]: Shape };

/**
 * Describes a game's state, inputs and messages. Both the Worker and the browser import it.
 *
 * @example
 * const game = defineGame({
 *   name: "walk",
 *   seats: { min: 1, max: 8 },
 *   state: { players: t.table({ x: t.fixed(0, 800, 1 / 16) }, { predict: "owner" }) },
 *   input: { move: t.stick() },
 *   control(world, input, ctx) {
 *     const me = world.players.of(ctx.seat);
 *     if (me) me.x += input.move.x * 200 * ctx.dt;
 *   },
 * });
 */
export function defineGame<
  State extends StateShape,
  Inputs extends Shape = {},
  Settings extends Shape = {},
  Commands extends Schema["commands"] = {},
  Events extends Shapes = {},
  Timers extends Shapes = {},
  const TeamName extends string = never,
  ProfileShape extends Shape = {},
  Calls extends Schema["calls"] = {},
  Signals extends Shapes = {},
  Engine = unknown,
>(
  definition: {
    readonly state: State;
    readonly input?: Inputs;
    readonly options?: Settings;
    readonly commands?: Commands;
    readonly events?: Events;
    readonly timers?: Timers;
    readonly teams?: readonly TeamName[];
    /** Trusted facts about a player, which the backend's `join` gives. No client is sent them. */
    readonly profile?: ProfileShape;
    /** What the rules may ask of the backend, with `ctx.call`. */
    readonly calls?: Calls;
    /** What the backend may tell the rules. */
    readonly signals?: Signals;
    /** One object for each match, as `ctx.engine`. Write it above the hooks that use it, so that its type is known there. */
    readonly engine?: EngineHooks<
      Engine,
      NoInfer<Readonly<Value<Settings>>>,
      NoInfer<World<Definition<Omit<Schema, "state"> & { state: State }>>>
    >;
  } & GameSettings<
    Definition<
      NoInfer<{
        state: State;
        input: Inputs;
        options: Settings;
        commands: Commands;
        events: Events;
        timers: Timers;
        team: TeamName;
        profile: ProfileShape;
        calls: Calls;
        signals: Signals;
        engine: Engine;
      }>
    >
  >,
): Game<{
  state: State;
  input: Inputs;
  options: Settings;
  commands: Commands;
  events: Events;
  timers: Timers;
  team: TeamName;
  profile: ProfileShape;
  calls: Calls;
  signals: Signals;
  engine: Engine;
}> {
  const { name, version = 1, mode = "realtime", tickRate = 30, sendRate = tickRate, seats, teams = [] } = definition;
  const start = definition.start ?? seats?.start ?? "auto";
  const layout = compileLayout(definition, [mode, tickRate, sendRate, teams]);
  const move = (definition.move ?? {}) as Record<string, Hook>;
  const game = {
    name,
    version,
    mode,
    tickRate,
    sendRate,
    seats,
    start,
    teams,
    fingerprint: layout.fingerprint,
    layout,
    definition: definition as Game["definition"],
    lockstep: definition.lockstep ?? {},
    control: definition.control as Hook | undefined,
    move: layout.tables.map((table) => (Object.keys(move).includes(table.name) ? move[table.name] : undefined)),
    sealing: layout.commands.find((command) => command.kit)?.kit,
  };
  checkEarly(game);
  return game;
}
