// What players and the host can do in a room. Each action arrives as a command, so it runs exactly once.
import { fail } from "../../core/errors.ts";
import type { RoomAction } from "../../core/schema/layout.ts";
import type { Room } from "./room.ts";
import { Screen, type Seat } from "./seat.ts";
import type { Seating } from "./seating.ts";

export const SCREEN_ONLY_HOSTS = "A shared screen has no seat. It can only start, lock and kick.";

export interface RoomCommand {
  readonly action: RoomAction;
  readonly value: number;
}

/** Returns whether it changed anything. Throws `"forbidden"` or `"refused"`, having changed nothing. */
export function runRoomCommand(
  room: Room,
  seating: Seating,
  actor: Seat | Screen,
  command: RoomCommand,
  nowMs: number,
): boolean {
  const apply = changeFor(room, seating, actor, command, nowMs);
  if (apply) room.change(actor, apply);
  return apply !== null;
}

/** Null when the room is already as the command asks. */
type Change = (() => void) | null;

function changeFor(
  room: Room,
  seating: Seating,
  actor: Seat | Screen,
  { action, value }: RoomCommand,
  nowMs: number,
): Change {
  const isOn = value > 0;
  if (action === "ready" || action === "team") {
    if (actor instanceof Screen) fail("forbidden", SCREEN_ONLY_HOSTS);
    if (action === "team") return teamChange(room, seating, actor, value);
    return actor.isReady === isOn ? null : () => actor.setReady(isOn);
  }
  if (!room.isHost(actor)) fail("forbidden", `Only the host can ${action}.`);
  if (action === "start") return start(room, seating, nowMs);
  // A deploy may forbid locks while a room is locked, and it must still be possible to open it.
  if (action === "kick" || isOn || !room.isLocked) checkPower(room, action);
  if (action === "lock") return room.isLocked === isOn ? null : () => room.setLocked(isOn);
  const target = room.seatNumbered(value) ?? fail("refused", `Seat ${value} is empty.`);
  if (target.player === actor.player) fail("refused", "The host cannot kick themself. Use leave().");
  return () => room.release(target, "kicked", "The host removed you from this match.");
}

function checkPower({ lifecycle, policy }: Room, action: "kick" | "lock"): void {
  const { init } = lifecycle;
  // The host of a rated or arranged match is whoever came first, and must not be able to win by removing the others.
  if (init.queue) fail("forbidden", `The host of a queue's match cannot ${action}.`);
  if (init.lineUp) fail("forbidden", `The host of a match with named players cannot ${action}.`);
  if (policy[action] === "never") fail("forbidden", `In this game the host cannot ${action}.`);
  if (policy[action] === "private" && init.public) fail("forbidden", `The host of a public match cannot ${action}.`);
}

function teamChange({ game, lifecycle, seats }: Room, seating: Seating, actor: Seat, index: number): Change {
  const team = game.teams[index] ?? fail("refused", "There is no such team.");
  if (team === actor.team) return null;
  if (lifecycle.hasStarted || lifecycle.isArranged) fail("refused", "The teams are fixed.");
  if (seats.filter((seat) => seat.team === team).length >= seating.teamSize) fail("refused", "That team is full.");
  return () => actor.changeTeam(team);
}

function start(room: Room, seating: Seating, nowMs: number): Change {
  if (room.lifecycle.hasStarted) return null;
  const { min } = room.game.seats;
  const present = seating.presentPeople + (room.policy.isAsynchronous ? seating.botCount : 0);
  if (Math.max(present, seating.botTarget) < min)
    fail("refused", `This game needs ${min} players, and has ${present}.`);
  if (seating.wouldLeaveTeamEmpty(nowMs))
    fail("refused", "A team has no players. Wait for one, or have somebody change teams.");
  return room.isStartRequested ? null : () => room.requestStart();
}
