// In lockstep only inputs travel, and every client simulates the whole game from them.
import { defineGame, t } from "edgetick";

export const CENTER = 300;
export const RING_RADIUS = 250;
export const RADIUS = 28;
export const POINTS_TO_WIN = 5;
const THRUST = 700;

const position = t.fixed(0, 2 * CENTER, 1 / 16);
const velocity = t.fixed(-900, 900, 1 / 16);

export const game = defineGame({
  name: "sumo",
  // Raise this when you deploy a change to the rules.
  version: 1,
  mode: "lockstep",
  // Runs ahead of the server, and simulates again when another player's input proves the guess wrong.
  lockstep: { rollback: true },
  seats: { min: 2, max: 4 },
  state: {
    wrestlers: t.table({ x: position, y: position, vx: velocity, vy: velocity, score: t.int(0, 99) }),
  },
  input: { move: t.stick() },

  // Applies one seat's input for one tick.
  control(world, input, ctx) {
    const me = world.wrestlers.of(ctx.seat);
    if (!me) return;
    me.vx += input.move.x * THRUST * ctx.dt;
    me.vy += input.move.y * THRUST * ctx.dt;
  },
});
