// One small game, in each topology.
import { defineGame, defineRules, t } from "edgetick";

function walkers(name: string, mode: "realtime" | "lockstep", topology: "edge" | "player" | "mesh") {
  const game = defineGame({
    name,
    mode,
    seats: { min: 2, max: 4 },
    state: { count: t.int(0, 1000), players: t.table({ x: t.fixed(0, 60_000, 1 / 16) }, { predict: "owner" }) },
    input: { move: t.stick() },
    commands: { count: {}, win: {} },
    control(world, input, ctx) {
      const me = world.players.of(ctx.seat);
      if (me) me.x += input.move.x * 120 * ctx.dt;
    },
  });
  return defineRules(game, {
    topology,
    join: (world, ctx) => void world.players.spawn({}, { owner: ctx.seat }),
    commands: {
      count(world) {
        world.count++;
      },
      win: (_world, _command, ctx) => ctx.end({ winner: ctx.seat }),
    },
  });
}

export const onEdge = walkers("on-edge", "realtime", "edge");
export const onPlayer = walkers("on-player", "realtime", "player");
export const ALL_RULES = [onEdge, onPlayer, walkers("in-mesh", "lockstep", "mesh")];
export const { game } = onPlayer;
