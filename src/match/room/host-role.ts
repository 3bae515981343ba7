// Who the host of a room is. The role passes on from a host who is absent, or who keeps a public room waiting.
// A shared screen is the host whenever it is connected.
import type { Deadlines } from "../deadlines.ts";
import type { Room } from "./room.ts";
import { RELOAD_MS, type Seat } from "./seat.ts";

/** A host may wait this long for more players, while strangers who could play now are ready. */
const IDLE_HOST_MS = 45_000;

/** Long enough for a television to reload the page or find its network again. */
export const ABSENT_SCREEN_MS = 30_000;

/** `hasEnoughPlayers` is whether the host could start the match now. */
export function updateHost(room: Room, hasEnoughPlayers: boolean, deadlines: Deadlines): void {
  replaceAbsentHost(room, deadlines);
  const heir = hasEnoughPlayers && room.host && awaitsPublicHost(room) ? nextReadySeat(room) : undefined;
  room.setHostIdle(heir !== undefined, deadlines.nowMs);
  if (!heir || !deadlines.reachedOrWake(room.hostIdleSinceMs! + IDLE_HOST_MS)) return;
  room.setHost(heir);
  updateHost(room, hasEnoughPlayers, deadlines);
}

function replaceAbsentHost(room: Room, deadlines: Deadlines): void {
  const { screen } = room;
  if (screen?.isConnected) return room.setHost(screen);
  const host = screen && room.isHost(screen) ? screen : room.host;
  if (host?.isConnected) return;
  const heir = room.seats.find(({ isConnected }) => isConnected);
  const keepMs = host === screen ? ABSENT_SCREEN_MS : RELOAD_MS;
  // A seat that nobody has asked for cannot be reloading.
  if (heir && room.host?.isClaimed === false) return room.setHost(heir);
  if (host && (!heir || !deadlines.reachedOrWake(host.awaySinceMs! + keepMs))) return;
  room.setHost(heir ?? room.people[0]);
}

function awaitsPublicHost({ hostStarts, lifecycle, isStartRequested }: Room): boolean {
  return lifecycle.init.public && hostStarts && !lifecycle.hasStarted && !isStartRequested;
}

/** The search starts after the host's seat, so that two idle players cannot keep the role between them. */
function nextReadySeat({ seats, host }: Room): Seat | undefined {
  const place = seats.indexOf(host!);
  return [...seats.slice(place + 1), ...seats.slice(0, place)].find((seat) => seat.isConnected && seat.isReady);
}
