import { defineGame, defineRules, t } from "../../src/index.ts";

const game = defineGame({
  name: "carried",
  seats: { min: 2, max: 3 },
  state: { said: t.list(t.string(60), 99) },
  commands: { say: { text: t.string(60) }, win: {} },
});

export const rules = defineRules(game, {
  topology: "player",
  join: (world, ctx) => void world.said.push(ctx.roster.find(({ seat }) => seat === ctx.seat)!.name),
  commands: {
    say: (world, { text }) => void world.said.push(text),
    win: (_world, _command, ctx) => ctx.end({ winner: ctx.seat }),
  },
});
