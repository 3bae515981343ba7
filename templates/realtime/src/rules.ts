// Only the Worker runs these rules, so no player can bend them.
import { type Random, defineRules, math } from "edgetick";
import { COINS_TO_WIN, RADIUS, SIZE, game } from "./game.ts";

const COINS = 5;
const REACH = RADIUS + 8;

type Point = { x: number; y: number };

const anywhere = (random: Random): Point => ({ x: random.range(40, SIZE - 40), y: random.range(40, SIZE - 40) });
// `math` gives the same bits in every JavaScript engine, so a replay comes out the same anywhere.
const distance = (a: Point, b: Point): number => math.hypot(a.x - b.x, a.y - b.y);

export const rules = defineRules(game, {
  // The host of a public match is a stranger, so may not kick players or lock the match.
  policy: { kick: "private", lock: "private" },

  setup(world, ctx) {
    for (let count = 0; count < COINS; count++) world.coins.spawn(anywhere(ctx.random));
  },

  // What a seat owns is despawned when its player leaves.
  join(world, ctx) {
    world.players.spawn(anywhere(ctx.random), { owner: ctx.seat });
  },

  step(world, ctx) {
    for (const coin of [...world.coins]) {
      const finder = [...world.players].find((player) => distance(player, coin) < REACH);
      if (!finder) continue;
      ctx.emit("collected", { x: coin.x, y: coin.y });
      world.coins.despawn(coin);
      world.coins.spawn(anywhere(ctx.random));
      if (++finder.score === COINS_TO_WIN) ctx.end({ winner: finder.owner });
    }
  },

  // A bot gives input as a player does. This one keeps a lone player company, and strolls to the nearest coin.
  bots: { fillTo: 2, afterSeconds: 3 },
  bot(world, ctx) {
    const me = world.players.of(ctx.seat);
    if (!me) return;
    const coin = [...world.coins].reduce((a, b) => (distance(me, a) < distance(me, b) ? a : b));
    const heading = math.atan2(coin.y - me.y, coin.x - me.x);
    return { move: { x: 0.3 * math.cos(heading), y: 0.3 * math.sin(heading) } };
  },
});
