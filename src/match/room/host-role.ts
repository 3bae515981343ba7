// Who the host of a room is. The role passes on from a host who is absent, or who keeps a public room waiting.
import type { Deadlines } from "../deadlines.ts";
import type { Room } from "./room.ts";
import { RELOAD_MS, type Seat } from "./seat.ts";

/** A host may wait this long for more players, while strangers who could play now are ready. */
const IDLE_HOST_MS = 45_000;

/** `hasEnoughPlayers` is whether the host could start the match now. */
export function updateHost(room: Room, hasEnoughPlayers: boolean, deadlines: Deadlines): void {
  replaceAbsentHost(room, deadlines);
  const heir = hasEnoughPlayers && awaitsPublicHost(room) ? nextReadySeat(room) : undefined;
  room.setHostIdle(heir !== undefined, deadlines.nowMs);
  if (!heir || !deadlines.reachedOrWake(room.hostIdleSinceMs! + IDLE_HOST_MS)) return;
  room.setHost(heir);
  updateHost(room, hasEnoughPlayers, deadlines);
}

function replaceAbsentHost(room: Room, deadlines: Deadlines): void {
  const { host } = room;
  if (host?.isConnected) return;
  const heir = room.seats.find(({ isConnected }) => isConnected);
  if (host && (!heir || !deadlines.reachedOrWake(host.awaySinceMs! + RELOAD_MS))) return;
  room.setHost(heir ?? room.people[0]);
}

function awaitsPublicHost({ game, lifecycle, isStartRequested }: Room): boolean {
  return lifecycle.init.public && game.start === "host" && !lifecycle.hasStarted && !isStartRequested;
}

/** The search starts after the host's seat, so that two idle players cannot keep the role between them. */
function nextReadySeat({ seats, host }: Room): Seat | undefined {
  const place = seats.indexOf(host!);
  return [...seats.slice(place + 1), ...seats.slice(0, place)].find((seat) => seat.isConnected && seat.isReady);
}
