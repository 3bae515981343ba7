import type { BackendParts } from "../schema/backend-layout.ts";
import { need as needAt } from "../schema/compile.ts";
import type { Shape, StateShape } from "../schema/fields.ts";
import { type Layout, type SealedKit, compileLayout } from "../schema/layout.ts";
import type { ControlContext, MoveContext } from "./context.ts";
import type { Definition, Entity, Input, Schema, TableName, World } from "./definition.ts";
import { refuseUnknownSettings } from "./unknown-settings.ts";

/** Each player costs about 60 µs a send, so one object cannot feed many more. */
const MAX_SEATS = 256;
const MAX_TICK_RATE = 128;
const KEYS = [
  "name",
  "version",
  "mode",
  "tickRate",
  "sendRate",
  "seats",
  "start",
  "teams",
  "options",
  "state",
  "input",
  "commands",
  "events",
  "timers",
  "control",
  "move",
  "lockstep",
  "profile",
  "calls",
  "signals",
];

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
}

/** A hook with its types erased. The engine passes what the typed definition promised. */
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
  /** @internal */
  readonly lockstep: { readonly strictMs?: number; readonly rollback?: boolean };
  /** @internal */
  readonly control: Hook | undefined;
  /** @internal One entry for each table of the layout. */
  readonly move: readonly (Hook | undefined)[];
  /** @internal As it was given. `defineRules` compiles the parts that no client needs. */
  readonly definition: BackendParts;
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
}> {
  const { name, version = 1, mode = "realtime", tickRate = 30, sendRate = tickRate, seats, teams = [] } = definition;
  const start = definition.start ?? seats?.start ?? "auto";
  const need = (holds: unknown, what: string): void => needAt(holds, `${name}:`, what);
  const whole = (what: string, value: number, min: number, max: number): void =>
    need(Number.isInteger(value) && value >= min && value <= max, `${what} must be an integer from ${min} to ${max}`);

  need(typeof name === "string" && /^[\w-]{1,64}$/.test(name), "name must be 1 to 64 letters, digits, - or _");
  need(["realtime", "lockstep", "turns"].includes(mode), 'mode must be "realtime", "lockstep" or "turns"');
  need(start === "auto" || start === "host", 'start must be "auto" or "host"');
  whole("version", version, 0, 2 ** 31);
  whole("tickRate", tickRate, 1, MAX_TICK_RATE);
  whole("sendRate", sendRate, 1, tickRate);
  whole("seats.max", seats?.max, 1, MAX_SEATS);
  whole("seats.min", seats.min, 1, seats.max);
  need(Array.isArray(teams) && new Set(teams).size === teams.length, "teams must be a list of different names");
  refuseUnknownSettings("bad_definition", definition, KEYS, (key) => `${name}: "${key}" is not part of a game`);
  for (const key in definition)
    need(
      key === "control" || typeof definition[key as keyof typeof definition] !== "function",
      `${key} must be an object, not a function`,
    );

  const layout = compileLayout(name, definition, [mode, tickRate, sendRate, teams]);
  const move = (definition.move ?? {}) as Record<string, Hook>;
  for (const key in move)
    need(
      layout.tables.find((table) => table.name === key),
      `move.${key} names no table. Only a t.table moves, even for one ball`,
    );
  return {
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
    definition,
    lockstep: definition.lockstep ?? {},
    control: definition.control as Hook | undefined,
    move: layout.tables.map((table) => (Object.keys(move).includes(table.name) ? move[table.name] : undefined)),
    sealing: layout.commands.find((command) => command.kit)?.kit,
  };
}
