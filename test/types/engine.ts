import { defineGame, defineRules, t } from "edgetick";

const game = defineGame({
  name: "engine",
  seats: { min: 1, max: 2 },
  options: { width: t.int(1, 9) },
  state: { balls: t.table({ x: t.float() }, { predict: "all" }) },
  engine: {
    create: ({ options }) => ({ x: options.width }),
    save: ({ x }) => Uint8Array.of(x),
    restore: (bytes) => ({ x: bytes[0]! }),
    reset(engine, world) {
      for (const ball of world.balls) engine.x = ball.x;
    },
  },
  physics(world, ctx) {
    for (const ball of world.balls) ball.x = ctx.engine.x;
    // @ts-expect-error The engine has no such field.
    ctx.engine.y = 1;
  },
});

defineRules(game, {
  step(_world, ctx) {
    ctx.engine.x satisfies number;
  },
});
