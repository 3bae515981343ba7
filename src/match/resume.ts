// What a match does when it comes back from storage: after hibernation, a crash or a deploy.
import type { Assembly } from "./assemble.ts";
import { BLOCKING, ROUTINE } from "./persistence/write-scheduler.ts";
import type { SurvivingSocket } from "./ports.ts";
import { type Participant, Seat } from "./room/seat.ts";

/** An idle match does not know when it went down, so a crash adds at most this to an absent player's time. */
const MAX_DOWNTIME_MS = 600_000;

function seatTokensOf(participants: readonly Participant[]): string[] {
  return participants.filter((one) => one instanceof Seat).map(({ token }) => token);
}

/** Hibernation keeps sockets, so if those who were connected have none, the match has crashed. */
function allowForDowntime(
  { room, passes, turnClock, writes }: Assembly,
  wereConnected: readonly Participant[],
  nowMs: number,
): void {
  if (room.lifecycle.ended) return;
  if (wereConnected.length === 0 && room.recovery.watchEndMs === Infinity)
    return room.recovery.wokeWithNoSockets(passes.firstExpiryMs, nowMs);
  room.recovery.crashed(seatTokensOf(wereConnected), nowMs);
  writes.request(ROUTINE);
  room.skipDowntime(Math.min(MAX_DOWNTIME_MS, Math.max(0, nowMs - turnClock.lastTickMs)), nowMs);
}

/** Takes back the sockets that survived, or has their clients reconnect. `migrated` says that the definition has changed. */
export function resume(match: Assembly, migrated: boolean, survivors: readonly SurvivingSocket[], nowMs: number): void {
  const { simulation, room, connections, handshake, writes, backend, events, anchor } = match;
  const wereConnected = room.participants.filter(({ isConnected }) => isConnected);
  if (survivors.length === 0) allowForDowntime(match, wereConnected, nowMs);
  for (const one of wereConnected) one.disconnect(nowMs);
  // Ticks may have been lost, or the definition may have changed. Then every client must say hello again.
  const wasTicking = room.lifecycle.phase === "playing" && !room.policy.isAsynchronous && !anchor?.isCarried;
  const mustReconnect = migrated || wasTicking;
  const cutOffPlayers = (mustReconnect || survivors.length === 0) && wereConnected.some((one) => one instanceof Seat);
  // There was no downtime, but players whose sockets are closed below need as long to return as after a crash.
  if (cutOffPlayers && survivors.length > 0 && !room.lifecycle.ended)
    room.recovery.crashed(seatTokensOf(wereConnected), nowMs);
  if ((cutOffPlayers || migrated) && !room.lifecycle.ended) events.restarted(migrated);
  for (const socket of survivors) {
    if (mustReconnect)
      connections.close(connections.open(socket.id, nowMs), "silent", "The match has restarted.", nowMs);
    else handshake.takeBack(socket, nowMs);
  }
  backend.resumed(simulation.state.roster);
  if (migrated) {
    anchor?.seize(nowMs);
    backend.ticked({}, simulation.outcome.calls, nowMs);
    writes.request(BLOCKING);
  }
  if (wereConnected.some(({ isConnected }) => !isConnected)) writes.request(ROUTINE);
}
