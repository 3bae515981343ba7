// Only the Worker runs these rules, so no player can bend them.
import { defineRules, math } from "edgetick";
import { GOALS_TO_WIN, WALL, game } from "./game.ts";

/** The direction along x in which a team attacks. */
const forwardOf = (team: string | null | undefined): number => (team === "red" ? 1 : -1);

export const rules = defineRules(game, {
  // The host of a public match is a stranger, so may not kick players or lock the match.
  policy: { kick: "private", lock: "private" },

  setup(world) {
    world.balls.spawn({});
  },

  // What a seat owns is despawned when its player leaves, and its body goes with it.
  join(world, ctx) {
    const position = { x: -5 * forwardOf(ctx.team), y: [0, -3, 3][Math.floor(ctx.seat / 2)]! };
    world.players.spawn({ position }, { owner: ctx.seat });
  },

  // Goals are counted here and not in `physics`, so that no page shows a goal that it only predicted.
  step(world, ctx) {
    for (const team of game.teams) {
      for (const { a: ball } of ctx.engine.contacts("balls", team === "red" ? "greenGoal" : "redGoal")) {
        world.balls.despawn(ball);
        world.balls.spawn({ position: { x: 0, y: ctx.random.range(-3, 3) } });
        if (++world.score[team] === GOALS_TO_WIN) ctx.end({ winner: team });
      }
    }
  },

  // A bot gives input as a player does. This one keeps a lone player company: it gets behind the ball, and pushes.
  bots: { fillTo: 2, afterSeconds: 3 },
  bot(world, ctx) {
    const me = world.players.of(ctx.seat)?.position;
    const [ball] = [...world.balls].map(({ position }) => position);
    if (!me || !ball) return;
    const toGoal = math.atan2(-ball.y, WALL * forwardOf(ctx.team) - ball.x);
    const toBall = math.atan2(ball.y - me.y, ball.x - me.x);
    // The further it is from the line to the goal, the wider it circles around the ball.
    const swerve = math.clamp(math.angleBetween(toGoal, toBall), -1.2, 1.2);
    const heading = toBall + swerve + ctx.random.range(-0.5, 0.5);
    return { move: { x: 0.45 * math.cos(heading), y: 0.45 * math.sin(heading) } };
  },
});
