// The Worker and every page run these rules, and must all get the same bits. So use `math` and `ctx.random`, never
// Math.sin, Math.random or a clock.
import { type Entity, defineRules, math } from "edgetick";
import { CENTER, POINTS_TO_WIN, RADIUS, RING_RADIUS, game } from "./game.ts";

const GRIP = 0.96;
/** Above 1, a collision gives back more than it took. */
const BOUNCE = 1.3;

type Wrestler = Entity<typeof game, "wrestlers">;

function corner(seat: number): Pick<Wrestler, "x" | "y" | "vx" | "vy"> {
  const angle = [Math.PI, 0, Math.PI / 2, -Math.PI / 2][seat]!;
  return { x: CENTER + 120 * math.cos(angle), y: CENTER + 120 * math.sin(angle), vx: 0, vy: 0 };
}

function collide(a: Wrestler, b: Wrestler): void {
  const distance = math.hypot(b.x - a.x, b.y - a.y);
  if (distance === 0 || distance > 2 * RADIUS) return;
  const [x, y] = [(b.x - a.x) / distance, (b.y - a.y) / distance];
  const push = BOUNCE * Math.max(0, (a.vx - b.vx) * x + (a.vy - b.vy) * y);
  a.vx -= push * x;
  a.vy -= push * y;
  b.vx += push * x;
  b.vy += push * y;
}

export const rules = defineRules(game, {
  // The host of a public match is a stranger, so may not kick players or lock the match.
  policy: { kick: "private", lock: "private" },

  // What a seat owns is despawned when its player leaves.
  join(world, ctx) {
    world.wrestlers.spawn(corner(ctx.seat), { owner: ctx.seat });
  },

  step(world, ctx) {
    const all = [...world.wrestlers];
    for (const a of all) for (const b of all) if (a.id < b.id) collide(a, b);
    for (const wrestler of all) {
      wrestler.vx *= GRIP;
      wrestler.vy *= GRIP;
      wrestler.x += wrestler.vx * ctx.dt;
      wrestler.y += wrestler.vy * ctx.dt;
    }

    const fallen = all.find(({ x, y }) => math.hypot(x - CENTER, y - CENTER) > RING_RADIUS);
    if (!fallen) return;
    for (const wrestler of all) {
      Object.assign(wrestler, corner(wrestler.owner!));
      // Pages draw this move as a jump, however short it is.
      world.wrestlers.teleport(wrestler);
      if (wrestler !== fallen && ++wrestler.score === POINTS_TO_WIN) ctx.end({ winner: wrestler.owner });
    }
  },

  // A bot gives input as a player does. This one keeps a lone player company, and leans on its rival.
  bots: { afterSeconds: 3 },
  bot(world, ctx) {
    const me = world.wrestlers.of(ctx.seat);
    const rival = [...world.wrestlers].find(({ owner }) => owner !== ctx.seat);
    if (!me || !rival) return;
    const heading = math.atan2(rival.y - me.y, rival.x - me.x) + ctx.random.range(-0.5, 0.5);
    return { move: { x: 0.4 * math.cos(heading), y: 0.4 * math.sin(heading) } };
  },
});
