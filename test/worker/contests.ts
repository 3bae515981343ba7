// Turn-based games in which the `win` command wins.
import { defineGame, defineRules, t } from "../../src/index.ts";

function contest(name: string, min: number, max: number, start: "auto" | "host" = "auto") {
  const options = { map: t.int(0, 99) };
  const game = defineGame({
    name,
    mode: "turns",
    seats: { min, max, start },
    options,
    state: {},
    commands: { win: {} },
  });
  return defineRules(game, { commands: { win: (_world, _command, ctx) => ctx.end({ winner: ctx.seat }) } });
}

export const contests = {
  open: contest("open", 1, 8),
  pair: contest("pair", 2, 2),
  melee: contest("melee", 4, 4),
  hosted: contest("hosted", 2, 4, "host"),
};
