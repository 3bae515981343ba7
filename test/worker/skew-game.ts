// Two versions of one game. The second has an option that the first does not know.
import { defineGame, defineRules, t } from "../../src/index.ts";

export function skewRules(version: number) {
  const options = { v2: t.bool() };
  const game = defineGame({
    name: "skew",
    version,
    seats: { min: 1, max: 8 },
    options: (version > 1 ? options : {}) as typeof options,
    state: { count: t.int(0, 99) },
    commands: { count: {}, win: {} },
  });
  return defineRules(game, {
    commands: {
      count(world) {
        world.count++;
      },
      win: (_world, _command, ctx) => ctx.end({ winner: ctx.seat }),
    },
  });
}
