// What players and the host can do in a room. Each arrives as a command, so it runs exactly once.
import { fail } from "../../core/errors.ts";
import type { Game } from "../../core/game/game.ts";
import type { RoomAction } from "../../core/schema/layout.ts";
import { type Room, type Seat, isConnected } from "./room.ts";
import type { Seating } from "./seating.ts";

export interface RoomCommand {
  readonly action: RoomAction;
  readonly value: number;
}

/** Throws `"forbidden"` or `"refused"`, having changed nothing. */
export function act(game: Game, room: Room, seating: Seating, actor: Seat, { action, value }: RoomCommand): void {
  if (action !== "ready" && action !== "team" && actor.token !== room.host)
    fail("forbidden", `Only the host can ${action}.`);
  if (action === "ready") actor.ready = value > 0;
  else if (action === "team")
    changeTeam(game, room, seating, actor, game.teams[value] ?? fail("refused", "There is no such team."));
  else if (action === "start") start(game, room, seating);
  // The host of a rated match is whoever came first, and must not be able to win by removing the others.
  else if (room.init.queue) fail("forbidden", `The host of a queue's match cannot ${action}.`);
  else if (action === "lock") room.locked = value > 0;
  else {
    const target = room.seats.find(({ seat }) => seat === value) ?? fail("refused", `Seat ${value} is empty.`);
    if (target === actor) fail("refused", "The host cannot kick themself. Use leave().");
    seating.release(target.token, "kicked", "The host removed you from this match.");
  }
  seating.changed = true;
}

function changeTeam(game: Game, room: Room, seating: Seating, actor: Seat, team: string): void {
  if (team === actor.team) return;
  if (seating.started || room.init.queue) fail("refused", "The teams are fixed.");
  const teamSize = Math.ceil(seating.capacity / game.teams.length);
  if (room.seats.filter((seat) => seat.team === team).length >= teamSize) fail("refused", "That team is full.");
  actor.team = team;
  actor.joined = false;
}

function start(game: Game, room: Room, seating: Seating): void {
  if (seating.started) return;
  const present = room.seats.filter((seat) => (game.mode === "turns" ? seat.arrived : isConnected(seat))).length;
  if (Math.max(present, seating.botTarget) < game.seats.min)
    fail("refused", `This game needs ${game.seats.min} players, and has ${present}.`);
  room.startRequested = true;
}
