// A bot gives the same inputs as a person. It keeps no memory: its moods come from the tick and its seat.
import { type BotContext, type Input, type ReadonlyWorld, math } from "edgetick";
import { type Arena, BULLET_SPEED, RADIUS, type Ship } from "./game.ts";
import { type Point, Ray, bearing, distance } from "./map.ts";

/** About as far as a person sees along the short side of a screen. */
const FIGHT_RANGE = 320;
const FAVOURITE_RANGE = 210;
const TURN_RADIANS_A_SECOND = 5;
const DETOURS = [0, 0.5, 1, 1.6, -0.5, -1, -1.6, 2.4, -2.4];

export function bot(world: ReadonlyWorld<Arena>, ctx: BotContext<Arena>): Partial<Input<Arena>> {
  const me = world.ships.of(ctx.seat);
  if (!me || me.health === 0) return { fire: false };
  const phase = ctx.tick * ctx.dt + ctx.seat * 7.3;
  const side = math.sin(phase * 1.1) > 0 ? 1 : -1;
  const turnTo = (heading: number): number =>
    me.aim + math.approach(0, math.angleBetween(me.aim, heading), TURN_RADIANS_A_SECOND * ctx.dt);

  const foe = nearest(me, world.ships, (ship) => ship !== me && ship.health > 0 && ship.shield === 0);
  const range = foe ? distance(me, foe) : Infinity;
  if (!foe || range > FIGHT_RANGE || new Ray(me, bearing(me, foe)).toWall(range) < range) {
    const wants = { health: me.health < 70, rail: me.charges < 2, spread: me.spread === 0 };
    const prize = nearest(me, world.pickups, ({ ready, kind }) => ready && wants[kind]);
    const goal = prize && distance(me, prize) < range / 2 ? prize : foe;
    const heading = steer(me, goal ? bearing(me, goal) : phase / 3, math.sin(phase / 3) > 0 ? 1 : -1);
    return { move: stick(heading, 0.9), aim: turnTo(heading), fire: false };
  }

  // It leads its target by half of what it should, wobbles, and fires in bursts: good company, but beatable.
  const lead = range / BULLET_SPEED / 2;
  const target = bearing(me, { x: foe.x + foe.vx * lead, y: foe.y + foe.vy * lead });
  const aim = turnTo(target + 0.2 * math.sin(phase * 4.3));
  const onTarget = Math.abs(math.angleBetween(aim, target)) < 0.3;
  const circling = bearing(me, foe) + side * (range > FAVOURITE_RANGE ? 0.9 : 1.9);
  return {
    move: stick(steer(me, circling, side), 0.75),
    aim,
    fire: onTarget && math.sin(phase * 3) > -0.2,
    rail: onTarget && ctx.random() < 0.008,
    dash: me.health < 50 && ctx.random() < 0.02,
  };
}

function nearest<Thing extends Point>(
  me: Point,
  things: Iterable<Thing>,
  fits: (thing: Thing) => boolean,
): Thing | undefined {
  let best: Thing | undefined;
  let least = Infinity;
  for (const thing of things) {
    const [dx, dy] = [thing.x - me.x, thing.y - me.y];
    if (dx * dx + dy * dy < least && fits(thing)) [best, least] = [thing, dx * dx + dy * dy];
  }
  return best;
}

/** The first heading near the wanted one that has no wall close ahead. */
function steer(me: Readonly<Ship>, wanted: number, side: number): number {
  const isClear = (detour: number): boolean => new Ray(me, wanted + detour * side).toWall(70, RADIUS - 2) === 70;
  return wanted + (DETOURS.find(isClear) ?? Math.PI) * side;
}

function stick(heading: number, throttle: number): Point {
  return { x: math.cos(heading) * throttle, y: math.sin(heading) * throttle };
}
