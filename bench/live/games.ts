// The games that are played live: over real sockets, and on virtual time for memory and cost.
import { defineGame, defineRules, grid, math, t } from "edgetick";
import { PLAYERS, SPEED, TICK_RATE, WORLD } from "./constants.ts";

const position = t.fixed(0, WORLD, 1 / 16);
const input = { move: t.stick(), aim: t.angle() };
const players = t.table({ x: position, y: position, aim: t.angle() }, { predict: "owner" });

function steer(
  me: { x: number; y: number; aim: number } | undefined,
  move: { x: number; y: number },
  aim: number,
): undefined {
  if (!me) return;
  me.x += (move.x * SPEED) / TICK_RATE;
  me.y += (move.y * SPEED) / TICK_RATE;
  me.aim = aim;
}

/** Players walk and aim. peers/colyseus-server.ts is the same game. */
export const walk = defineGame({
  name: "walk",
  tickRate: TICK_RATE,
  seats: { min: 1, max: PLAYERS },
  state: { players },
  input,
  control: (world, { move, aim }, ctx) => steer(world.players.of(ctx.seat), move, aim),
});

export const walkRules = defineRules(walk, {
  join(world, ctx) {
    world.players.spawn({ x: WORLD / 2, y: WORLD / 2 }, { owner: ctx.seat });
  },
});

export const LARGE_MATCH_PLAYERS = 250;
const LARGE_MATCH_ENTITIES = 1000;

/** Players who walk among a thousand entities that all move, each seeing nine cells. */
export const largeMatch = defineGame({
  name: "large-match",
  tickRate: TICK_RATE,
  seats: { min: 1, max: LARGE_MATCH_PLAYERS },
  state: { players, critters: t.table({ x: position, y: position, heading: t.angle() }) },
  input,
  control: (world, { move, aim }, ctx) => steer(world.players.of(ctx.seat), move, aim),
});

export const largeMatchRules = defineRules(largeMatch, {
  setup(world, ctx) {
    while (world.critters.size < LARGE_MATCH_ENTITIES)
      world.critters.spawn({ x: ctx.random() * WORLD, y: ctx.random() * WORLD, heading: ctx.random() * 2 * Math.PI });
  },
  join(world, ctx) {
    world.players.spawn({ x: ctx.random() * WORLD, y: ctx.random() * WORLD }, { owner: ctx.seat });
  },
  step(world, ctx) {
    for (const critter of world.critters) {
      if ((ctx.tick + critter.id) % TICK_RATE === 0) critter.heading = ctx.random() * 2 * Math.PI;
      critter.x += 2 * math.cos(critter.heading);
      critter.y += 2 * math.sin(critter.heading);
    }
  },
  interest: grid({ cellSize: 256, around: "players" }),
});
