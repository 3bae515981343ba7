// What only the server decides: deaths, respawns, pickups and the end of the round.
import { type Context, type Entity, type World, defineRules, grid } from "edgetick";
import { bot } from "./bot.ts";
import { type Arena, FULL_HEALTH, MAX_CHARGES, RADIUS, type Ship, game } from "./game.ts";
import { CELL_SIZE, PICKUP_SPOTS, type Point, SPAWNS, distance } from "./map.ts";

const RESPAWN_SECONDS = 2.5;
const RESTOCK_SECONDS = 12;
const SHIELD_TICKS = 2 * game.tickRate;
const SPREAD_TICKS = 10 * game.tickRate;
const PICKUP_REACH = RADIUS + 18;
const HEALTH_FOR_A_KILL = 25;

export const rules = defineRules(game, {
  interest: grid({ cellSize: CELL_SIZE, around: "ships", spectators: "all" }),
  bot,
  bots: { fillTo: 12, afterSeconds: 0 },

  setup(world) {
    for (const kind of ["health", "rail", "spread"] as const)
      for (const spot of PICKUP_SPOTS[kind]) world.pickups.spawn({ ...spot, kind, ready: true });
  },

  start(world, ctx) {
    world.endsAt = ctx.time + ctx.options.roundSeconds;
    ctx.after(ctx.options.roundSeconds, "finish");
  },

  join(world, ctx) {
    world.scores.spawn({}, { owner: ctx.seat });
    launch(world.ships.spawn({}, { owner: ctx.seat }), world, ctx);
  },

  // What the seat owns goes by itself. Its timer must not fire for whoever takes the seat next.
  leave(_world, ctx) {
    ctx.cancel("respawn", { seat: ctx.seat });
  },

  step(world, ctx) {
    const stocked = [...world.pickups].filter((pickup) => pickup.ready);
    for (const ship of world.ships) {
      if (ship.health === 0) destroy(ship, world, ctx);
      else for (const pickup of stocked) if (pickup.ready && touches(ship, pickup)) collect(ship, pickup, ctx);
    }
  },

  timers: {
    respawn(world, { seat }, ctx) {
      launch(world.ships.of(seat)!, world, ctx);
    },
    restock(world, { pickup }) {
      world.pickups.get(pickup)!.ready = true;
    },
    finish(world, _nothing, ctx) {
      // The lowest number ranks first: most kills, and then fewest deaths.
      const places = [...world.scores].map(({ owner, kills, deaths }) => [owner!, deaths - kills * 10_000] as const);
      ctx.end({ ranks: Object.fromEntries(places), reason: "Time is up." });
    },
  },
});

/** Puts a ship in play, at the quietest of a few spawn points. */
function launch(ship: Ship, world: World<Arena>, ctx: Context<Arena>): void {
  const living = [...world.ships].filter((other) => other.health > 0);
  const room = (spot: Point): number => Math.min(CELL_SIZE, ...living.map((other) => distance(spot, other)));
  const choices = ctx.random.shuffle([...SPAWNS]).slice(0, 4);
  const spot = choices.reduce((best, next) => (room(next) > room(best) ? next : best));
  Object.assign(ship, spot, { vx: 0, vy: 0, health: FULL_HEALTH, charges: 2, shield: SHIELD_TICKS, spread: 0 });
  world.ships.teleport(ship);
}

/** The wreck stays in the world, so that its player goes on seeing the cells around it. */
function destroy(ship: Ship, world: World<Arena>, ctx: Context<Arena>): void {
  if (!ship.lastHit) return;
  const { by, weapon } = ship.lastHit;
  ship.lastHit = null;
  ship.triggered = false;
  const loser = world.scores.of(ship.owner)!;
  loser.deaths++;
  loser.streak = 0;
  loser.respawnsAt = ctx.time + RESPAWN_SECONDS;
  const winner = world.scores.of(by)!;
  winner.kills++;
  winner.streak++;
  const killer = world.ships.of(by)!;
  if (killer.health > 0) killer.health += HEALTH_FOR_A_KILL;
  // Everyone reads the kill feed, but only those nearby learn where it happened.
  ctx.emit("kill", { by, victim: ship.owner, weapon, streak: winner.streak });
  ctx.emit("explosion", { seat: ship.owner, x: ship.x, y: ship.y }, { seeing: ship });
  ctx.after(RESPAWN_SECONDS, "respawn", { seat: ship.owner });
}

function touches(ship: Point, pickup: Point): boolean {
  return Math.abs(ship.x - pickup.x) < PICKUP_REACH && Math.abs(ship.y - pickup.y) < PICKUP_REACH;
}

function collect(ship: Ship, pickup: Entity<Arena, "pickups">, ctx: Context<Arena>): void {
  const { kind, x, y } = pickup;
  if ((kind === "health" && ship.health >= FULL_HEALTH) || (kind === "rail" && ship.charges >= MAX_CHARGES)) return;
  // Fields are clamped to their ranges when the tick ends.
  if (kind === "health") ship.health += 50;
  if (kind === "rail") ship.charges += 2;
  if (kind === "spread") ship.spread = SPREAD_TICKS;
  pickup.ready = false;
  ctx.emit("collected", { kind, x, y }, { seeing: pickup });
  ctx.after(RESTOCK_SECONDS, "restock", { pickup: pickup.id });
}
