// The games that the served projects run: one that ticks on Rapier, and one that sleeps.
import { defineGame, defineRules, t } from "edgetick";
import { rapier } from "edgetick/rapier";
import { space } from "edgetick/rapier/2d";

const state = { balls: t.table({ ...space.fields(), score: t.int(0, 100) }) };

export const falling = defineRules(
  defineGame({
    name: "falling",
    seats: { min: 1, max: 4 },
    state,
    commands: { score: {} },
    engine: rapier({
      space,
      state,
      level: ({ ColliderDesc }) => ({ floor: ColliderDesc.cuboid(100, 1).setTranslation(0, -1) }),
      bodies: { balls: { colliders: ({ ColliderDesc }) => ColliderDesc.ball(0.5) } },
    }),
    physics: (_world, ctx) => ctx.engine.step(ctx.dt),
  }),
  {
    join: (world, ctx) => void world.balls.spawn({ position: { x: 3 * ctx.seat, y: 2 } }, { owner: ctx.seat }),
    commands: {
      score: (world, _command, ctx) => {
        world.balls.of(ctx.seat).score++;
      },
    },
  },
);

export const sleeping = defineRules(
  defineGame({
    name: "sleeping",
    mode: "turns",
    seats: { min: 1, max: 1 },
    state: {},
    commands: { save: {} },
    calls: { save: {} },
  }),
  { commands: { save: (_world, _command, ctx) => ctx.call("save") } },
);
