import { defineGame, defineRules, t } from "edgetick";

export function counter(version: number, step: number) {
  const game = defineGame({
    name: "counter",
    version,
    seats: { min: 1, max: 2 },
    options: { goal: t.int(1, 999).default(90) },
    state: { count: t.int(0, 999) },
    commands: { wave: {} },
  });
  return defineRules(game, {
    step(world, ctx) {
      world.count += step;
      if (world.count >= ctx.options.goal) ctx.end({ winner: 0, reason: "Counted." });
    },
    commands: { wave() {} },
  });
}
