// The Worker and the page both import this file. Every type in the other files is inferred from it.
import { defineGame, t } from "edgetick";

export const SIZE = 600;
export const RADIUS = 18;
export const COINS_TO_WIN = 15;
const SPEED = 220;

/** A number in steps of 1/16. The range and the step are what keep it to a few bits on the wire. */
const position = t.fixed(RADIUS, SIZE - RADIUS, 1 / 16);

export const game = defineGame({
  name: "coins",
  // Raise this when you deploy a change to the rules.
  version: 1,
  seats: { min: 1, max: 8 },
  state: {
    // Each client predicts its own player, so moving feels instant. The others are interpolated.
    players: t.table({ x: position, y: position, score: t.int(0, COINS_TO_WIN) }, { predict: "owner" }),
    coins: t.table({ x: position, y: position }),
  },
  input: { move: t.stick() },
  events: { collected: { x: position, y: position } },

  // Applies one seat's input for one tick: on the server, and ahead of it on that seat's client.
  control(world, input, ctx) {
    const me = world.players.of(ctx.seat);
    if (!me) return;
    me.x += input.move.x * SPEED * ctx.dt;
    me.y += input.move.y * SPEED * ctx.dt;
  },
});
