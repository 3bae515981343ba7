// What an operator sees of a match. It passes between objects, so it is plain data and its keys keep their spelling.
import { asJson } from "../core/schema/json.ts";
import type { Result } from "../core/game/context.ts";
import type { Phase } from "../core/protocol/messages.ts";
import { unpack } from "../core/schema/pack.ts";
import type { Simulation } from "../core/simulation/simulation.ts";
import { fill, identityOf, writableCell } from "../core/world/entity.ts";
import type { BackendLink } from "./backend/backend-link.ts";
import { type Cut, clip } from "./clip.ts";
import type { ConnectionRegistry } from "./connections/connection-registry.ts";
import type { Journal } from "./persistence/journal.ts";
import type { Room } from "./room/room.ts";

export interface InspectedParts {
  readonly simulation: Simulation;
  readonly room: Room;
  /** Where play runs now. */
  topology(): Inspection["topology"];
  readonly connections: ConnectionRegistry;
  readonly journal: Journal;
  readonly backend: BackendLink;
}

export interface InspectedSeat<TeamName extends string = string> {
  readonly seat: number;
  /** Null for a bot. */
  readonly player: string | null;
  readonly name: string;
  readonly team: TeamName | null;
  readonly bot: boolean;
  readonly connected: boolean;
  readonly host: boolean;
  /** The current round trip. Null for a player who is not connected, or whose page is too old to be measured. */
  readonly rttMs: number | null;
}

export interface Inspection<World = unknown, Options = unknown, TeamName extends string = string> {
  readonly matchId: string;
  readonly code: string;
  readonly region: string;
  readonly public: boolean;
  /** The queue that made the match, or null. */
  readonly queue: string | null;
  readonly phase: Phase;
  /** Where play runs now. Off the edge, `tick` and `world` are those of the last checkpoint. */
  readonly topology: "edge" | "player" | "mesh";
  readonly tick: number;
  readonly options: Options;
  readonly result: Result<TeamName> | null;
  /** Every seat that is held or reserved. */
  readonly roster: readonly InspectedSeat<TeamName>[];
  /** The whole world, hidden fields included. Each table is an array of entities. */
  readonly world: World;
  readonly secret: unknown;
  /** @internal What `maxValues` left out of `world` and `secret`. */
  readonly cuts?: readonly Cut[];
  readonly stats: {
    readonly createdAtMs: number;
    readonly spectators: number;
    readonly replayBytes: number;
    /** Calls that the backend has yet to take. */
    readonly waitingCalls: number;
  };
}

/** Until when the players' probes are worth waiting for. `-Infinity` once all are answered. */
export function probesAwaitedUntilMs({ room, connections }: InspectedParts): number {
  return Math.max(...room.seats.map((seat) => connections.of(seat)?.flow.roundTrip.awaitedUntilMs ?? -Infinity));
}

/** An inspection is shown as JSON. */
const jsonCell: typeof writableCell = (type, cell) => asJson(writableCell(type, cell));

/** Rows past the bound are never unpacked, so a look at a huge table costs no more than one at a small table. */
function stateOf(
  { state, rules }: InspectedParts["simulation"],
  maxValues?: number,
): Pick<Inspection, "world" | "secret" | "cuts"> {
  const [root, ...tables] = rules.game.layout.tables;
  const world = fill(root!, state.frame[0]![0]!, {}, jsonCell);
  const secret = fill(rules.secret, state.secret, {}, jsonCell);
  const totals = new Map<string, number>();
  tables.forEach((table, index) => {
    const rows = state.frame[index + 1]!;
    // With one row more than can fit, the table is sure to be cut below.
    const shown =
      maxValues === undefined ? rows : rows.slice(0, Math.ceil(maxValues / (1 + table.type.names.length)) + 1);
    world[table.name] = shown.map((row) => fill(table, row, identityOf(row), jsonCell));
    totals.set(`world.${table.name}`, rows.length);
  });
  if (maxValues === undefined) return { world, secret };
  const cuts: Cut[] = [];
  return {
    world: clip(world, maxValues, "world", cuts),
    secret: clip(secret, maxValues, "secret", cuts),
    cuts: cuts.map((cut) => ({ ...cut, total: totals.get(cut.path) ?? cut.total })),
  };
}

export function inspect(match: InspectedParts, nowMs: number, maxValues?: number): Inspection {
  const { simulation, room, connections, journal, backend } = match;
  const { state, rules, constants } = simulation;
  const { layout } = rules.game;
  const { init, phase, ended, createdAtMs } = room.lifecycle;
  const roster = room.seatsInOrder.map((seat): InspectedSeat => {
    const { number, player, name, team, isBot: bot, isConnected: connected } = seat;
    const rttMs = connections.of(seat)?.flow.roundTrip.currentMs(nowMs) ?? null;
    return { seat: number, player, name, team, bot, connected, host: seat === room.host, rttMs };
  });
  return {
    matchId: init.id,
    code: init.code,
    region: init.region,
    public: init.public,
    queue: init.queue?.name ?? null,
    phase,
    topology: match.topology(),
    tick: state.tick,
    options: asJson(unpack(layout.options, constants.options)),
    result: ended?.result ?? null,
    roster,
    ...stateOf(simulation, maxValues),
    stats: {
      createdAtMs,
      spectators: room.spectators.length,
      replayBytes: journal.replayBytes,
      waitingCalls: backend.waitingCalls,
    },
  };
}
