// What an operator sees of a match. It passes between objects, so it is plain data and its keys keep their spelling.
import type { Result } from "../core/game/context.ts";
import type { Phase } from "../core/protocol/messages.ts";
import { unpack } from "../core/schema/pack.ts";
import { fill, identityOf, writableCell } from "../core/world/entity.ts";
import type { Assembly } from "./assemble.ts";

export interface InspectedSeat<TeamName extends string = string> {
  readonly seat: number;
  /** Null for a bot. */
  readonly player: string | null;
  readonly name: string;
  readonly team: TeamName | null;
  readonly bot: boolean;
  readonly connected: boolean;
  readonly host: boolean;
  /** Null unless the match has measured it. */
  readonly rttMs: number | null;
}

export interface Inspection<World = unknown, Options = unknown, TeamName extends string = string> {
  readonly matchId: string;
  readonly code: string;
  readonly phase: Phase;
  readonly tick: number;
  readonly options: Options;
  readonly result: Result<TeamName> | null;
  /** Every seat that is held or reserved. */
  readonly roster: readonly InspectedSeat<TeamName>[];
  /** The whole world, hidden fields included. Each table is an array of entities. */
  readonly world: World;
  readonly secret: unknown;
  readonly stats: {
    readonly createdAtMs: number;
    readonly spectators: number;
    readonly replayBytes: number;
    /** Calls that the backend has yet to take. */
    readonly waitingCalls: number;
  };
}

export function inspect({ simulation, room, connections, journal, backend }: Assembly): Inspection {
  const { state, rules, constants } = simulation;
  const { layout } = rules.game;
  const { init, phase, ended, createdAtMs } = room.lifecycle;
  const world = fill(layout.tables[0]!, state.frame[0]![0]!, {}, writableCell);
  layout.tables.forEach((table, index) => {
    if (index > 0)
      world[table.name] = state.frame[index]!.map((row) => fill(table, row, identityOf(row), writableCell));
  });
  const roster = room.seatsInOrder.map((seat): InspectedSeat => {
    const { number, player, name, team, isBot: bot, isConnected: connected } = seat;
    const rttMs = connections.of(seat)?.flow.rttMs ?? null;
    return { seat: number, player, name, team, bot, connected, host: seat === room.host, rttMs };
  });
  return {
    matchId: init.id,
    code: init.code,
    phase,
    tick: state.tick,
    options: unpack(layout.options, constants.options),
    result: ended?.result ?? null,
    roster,
    world,
    secret: fill(rules.secret, state.secret, {}, writableCell),
    stats: {
      createdAtMs,
      spectators: room.spectators.length,
      replayBytes: journal.replayBytes,
      waitingCalls: backend.waitingCalls,
    },
  };
}
