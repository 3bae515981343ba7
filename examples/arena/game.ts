// What both sides know: the state, and the code that a page runs ahead of the server for its own ship and bullets.
import { type ControlContext, type Entity, type MoveContext, type World, defineGame, math, t } from "edgetick";
import { type Point, Ray, SIGHT, SIZE, wallAt } from "./map.ts";

export const RADIUS = 18;
export const FULL_HEALTH = 100;
export const MAX_CHARGES = 5;
export const DASH_TICKS = 45;
export const BULLET_SPEED = 960;
export const DAMAGE = { blaster: 17, rail: 75 };
const RUN_SPEED = 260;
const DASH_SPEED = 900;
const ACCELERATION = 2400;
const BULLET_TICKS = 18;
const BLASTER_TICKS = 5;
const RAIL_TICKS = 20;
/** A little more than the ship, so that a graze counts. */
const HIT_RADIUS = RADIUS + 4;

const coordinate = t.fixed(0, SIZE, 1 / 8);
const speed = t.fixed(-1024, 1024, 1);
const ticks = t.int(0, 511);
const weapon = t.enum(["blaster", "rail"]);
const pickupKind = t.enum(["health", "rail", "spread"]);

export const game = defineGame({
  name: "arena",
  version: 2,
  seats: { min: 1, max: 64 },
  options: { roundSeconds: t.int(5, 900).default(180) },
  state: {
    endsAt: t.float(),
    ships: t.table(
      {
        x: coordinate,
        y: coordinate,
        aim: t.angle(),
        health: t.int(0, FULL_HEALTH),
        shield: ticks,
        spread: ticks,
        // Nobody else is sent these, so no changed client can tell whether a ship has a rail shot left.
        charges: t.int(0, MAX_CHARGES).ownerOnly(),
        reload: { blaster: ticks.ownerOnly(), rail: ticks.ownerOnly(), dash: ticks.ownerOnly() },
        /** A click that is waiting for the blaster to reload. */
        triggered: t.bool().ownerOnly(),
        vx: speed.ownerOnly(),
        vy: speed.ownerOnly(),
        lastHit: t.optional({ by: t.seat(), weapon }).ownerOnly(),
      },
      { predict: "owner" },
    ),
    bullets: t.table({ x: coordinate, y: coordinate, heading: t.angle(), age: ticks }, { predict: "owner" }),
    pickups: t.table({ x: coordinate, y: coordinate, kind: pickupKind, ready: t.bool() }),
    // A table with no x and y is outside the grid, so everyone gets the whole scoreboard.
    scores: t.table({
      kills: t.int(0, 9999),
      deaths: t.int(0, 9999),
      streak: t.int(0, 9999),
      respawnsAt: t.fixed(0, 1024, 1 / 8),
    }),
  },
  // `fire` is held, and a quick click can fall between two ticks. So a click also presses `shoot`, which always counts.
  input: { move: t.stick(), aim: t.angle(), fire: t.bool(), shoot: t.press(), rail: t.press(), dash: t.press() },
  events: {
    beam: { seat: t.seat(), x: coordinate, y: coordinate, heading: t.angle(), length: t.int(0, SIZE) },
    hit: { by: t.seat(), victim: t.seat(), x: coordinate, y: coordinate, weapon },
    explosion: { seat: t.seat(), x: coordinate, y: coordinate },
    collected: { kind: pickupKind, x: coordinate, y: coordinate },
    kill: { by: t.seat(), victim: t.seat(), weapon, streak: t.int(0, 9999) },
  },
  timers: { respawn: { seat: t.seat() }, restock: { pickup: t.ref() }, finish: {} },

  control(world, input, ctx) {
    const me = world.ships.of(ctx.seat);
    if (!me || me.health === 0) return;
    const { reload } = me;
    for (const name of ["blaster", "rail", "dash"] as const) reload[name] = Math.max(0, reload[name] - 1);
    me.shield = Math.max(0, me.shield - 1);
    me.spread = Math.max(0, me.spread - 1);
    me.aim = input.aim;

    // Weapons go before movement, so that a shot leaves from where the ship was drawn.
    me.triggered ||= input.shoot;
    if ((input.fire || me.triggered) && reload.blaster === 0) fireBlaster(me, world, ctx);
    if (input.rail && reload.rail === 0 && me.charges > 0) fireRail(me, world, ctx);
    if (input.dash && reload.dash === 0) dash(me, input.move);
    fly(me, input.move, ctx.dt);
  },

  move: {
    bullets(bullet, world, ctx) {
      const ray = new Ray(bullet, bullet.heading);
      const stride = BULLET_SPEED * ctx.dt;
      let reach = ray.toWall(stride);
      let victim: Ship | undefined;
      for (const ship of world.ships) {
        const length = ship.owner === bullet.owner || ship.health === 0 ? Infinity : ray.toCircle(ship, HIT_RADIUS);
        if (length < reach) [reach, victim] = [length, ship];
      }
      Object.assign(bullet, ray.at(reach));
      if (victim) hurt(victim, bullet.owner, "blaster", bullet, ctx);
      if (reach < stride || ++bullet.age > BULLET_TICKS) world.bullets.despawn(bullet);
    },
  },
});

export type Arena = typeof game;
export type Ship = Entity<Arena, "ships">;
export type Weapon = keyof typeof DAMAGE;

function fly(me: Ship, stick: Point, dt: number): void {
  me.vx = math.approach(me.vx, stick.x * RUN_SPEED, ACCELERATION * dt);
  me.vy = math.approach(me.vy, stick.y * RUN_SPEED, ACCELERATION * dt);
  // One axis at a time, so that a ship slides along a wall.
  me.x += me.vx * dt;
  const beside = wallAt(me, RADIUS);
  if (beside) [me.x, me.vx] = [me.vx > 0 ? beside.x - RADIUS : beside.x + beside.width + RADIUS, 0];
  me.y += me.vy * dt;
  const ahead = wallAt(me, RADIUS);
  if (ahead) [me.y, me.vy] = [me.vy > 0 ? ahead.y - RADIUS : ahead.y + ahead.height + RADIUS, 0];
}

function dash(me: Ship, stick: Point): void {
  const heading = stick.x === 0 && stick.y === 0 ? me.aim : math.atan2(stick.y, stick.x);
  me.vx = math.cos(heading) * DASH_SPEED;
  me.vy = math.sin(heading) * DASH_SPEED;
  me.reload.dash = DASH_TICKS;
}

function fireBlaster(me: Ship, world: World<Arena>, ctx: ControlContext<Arena>): void {
  me.reload.blaster = BLASTER_TICKS;
  me.triggered = false;
  me.shield = 0;
  for (const offset of me.spread > 0 ? [-0.13, 0, 0.13] : [0]) {
    // A predicted spawn shows at once, and `ctx.random` gives the page the same scatter as the server.
    const heading = me.aim + offset + ctx.random.range(-0.025, 0.025);
    world.bullets.spawn({ x: me.x, y: me.y, heading }, { owner: me.owner });
  }
}

function fireRail(me: Ship, world: World<Arena>, ctx: ControlContext<Arena>): void {
  me.reload.rail = RAIL_TICKS;
  me.shield = 0;
  me.charges--;
  const ray = new Ray(me, me.aim);
  const length = ray.toWall(SIGHT);
  ctx.emit("beam", { seat: me.owner, x: me.x, y: me.y, heading: me.aim, length }, { seeing: me });
  // Lag compensation: aim at the ships where this player saw them, and hurt them where they are now.
  for (const seen of ctx.rewind(me.owner).ships) {
    const victim = world.ships.get(seen.id);
    if (!victim || victim === me || victim.health === 0 || seen.health === 0) continue;
    if (ray.toCircle(seen, HIT_RADIUS) < length) hurt(victim, me.owner, "rail", seen, ctx);
  }
}

/** On the shooter's page the event fires at once and the damage is discarded, since the victim is not predicted. */
function hurt(victim: Ship, by: number, weapon: Weapon, { x, y }: Point, ctx: MoveContext<Arena>): void {
  if (victim.shield > 0) return;
  victim.health = Math.max(0, victim.health - DAMAGE[weapon]);
  victim.lastHit = { by, weapon };
  ctx.emit("hit", { by, victim: victim.owner, x, y, weapon }, { seeing: victim });
}
