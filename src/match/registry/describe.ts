// Describes a room to the registry.
import type { Room } from "../room/room.ts";
import type { Seat } from "../room/seat.ts";
import type { MatchKind, MatchSummary, PlayerStatus, SeatedMatch } from "./entries.ts";

function kindOf({ lifecycle: { init } }: Room): MatchKind {
  return init.queue ? "queue" : init.public ? "public" : "private";
}

function endsByMsOf({ lifecycle, policy }: Room): number | null {
  return policy.maxLifetimeMs < Infinity ? lifecycle.createdAtMs + policy.maxLifetimeMs : null;
}

/** An ended match has the same summary whoever comes and goes, so the index hears of it once. */
export function summaryOf(room: Room): MatchSummary {
  const { init, createdAtMs, phase, ended } = room.lifecycle;
  const names = ended ? [] : room.people.map(({ name }) => name);
  return {
    code: init.code,
    createdAtMs,
    phase,
    kind: kindOf(room),
    queue: init.queue?.name ?? null,
    region: init.region,
    players: names.length,
    spectators: ended ? 0 : room.spectators.length,
    hostName: ended ? null : (room.host?.name ?? null),
    names,
    endsByMs: endsByMsOf(room),
  };
}

/** Everyone whose id the room stores. */
export function storedPlayersOf(room: Room): Set<string> {
  const { seats, spectators, departed, kicked, noShows = [], screen = [] } = room.toStored();
  const { lineUp = [], heldFor = [] } = room.lifecycle.init;
  const players = [...seats, ...spectators, ...departed, ...lineUp].flatMap(({ player }) => player ?? []);
  return new Set([...players, ...heldFor, ...kicked, ...noShows].concat(screen));
}

function seatedIn(room: Room, seat: Seat, options: unknown): SeatedMatch {
  const { init, createdAtMs, hasStarted } = room.lifecycle;
  return {
    code: init.code,
    phase: hasStarted ? "playing" : "waiting",
    kind: kindOf(room),
    queue: init.queue?.name ?? null,
    seat: seat.number,
    isHost: room.host === seat,
    options: options as SeatedMatch["options"],
    createdAtMs,
    players: room.seatsInOrder.map(({ number, name, team, isBot, isConnected }) => ({
      seat: number,
      name,
      team,
      bot: isBot,
      connected: isConnected,
    })),
  };
}

export function statusOf(room: Room, player: string, options: unknown, replayKeepMs: number): PlayerStatus {
  const { lifecycle } = room;
  const seat = room.seatOf(player);
  const endsByMs = endsByMsOf(room);
  return {
    seated: seat && !lifecycle.ended && seat.presence !== "leaving" ? seatedIn(room, seat, options) : null,
    isOpen: room.participants.some((one) => one.player === player && (one.isConnected || !lifecycle.ended)),
    goneByMs: lifecycle.ended ? lifecycle.deletionMs(replayKeepMs) : endsByMs && endsByMs + replayKeepMs,
  };
}
