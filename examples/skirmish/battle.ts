// One tick of marching and fighting. It uses `math`, since Math.atan2 and the like differ between browsers.
import { type World, math } from "edgetick";
import { Crowd } from "./crowd.ts";
import { KINDS, LAKES, type Unit, type game } from "./game.ts";

const SIGHT = 110;
/** Looking for a target is the dearest thing that a unit does, so they take turns. */
const LOOK_EVERY_TICKS = 10;
export const SPACING = 12;

type Point = { readonly x: number; readonly y: number };

export function distance(a: Point, b: Point): number {
  return math.sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
}

function nearestEnemy(unit: Unit, armies: ReadonlyMap<number | null, Crowd>): number {
  let nearest = 0;
  let least = SIGHT;
  const consider = (other: Unit): void => {
    const gap = distance(unit, other) - KINDS[other.kind].radius;
    if (gap < least) [nearest, least] = [other.id, gap];
  };
  for (const [owner, army] of armies) if (owner !== unit.owner) army.around(unit, consider);
  return nearest;
}

function walk(unit: Unit, to: Point): void {
  const share = Math.min(1, KINDS[unit.kind].speed / distance(unit, to));
  unit.heading = math.atan2(to.y - unit.y, to.x - unit.x);
  unit.x += (to.x - unit.x) * share;
  unit.y += (to.y - unit.y) * share;
}

function act(unit: Unit, target: Unit | undefined): void {
  const { reach, radius, damage, reload } = KINDS[unit.kind];
  if (unit.reload > 0) unit.reload--;
  if (target && distance(unit, target) <= reach + radius + KINDS[target.kind].radius) {
    if (unit.reload > 0) return;
    unit.heading = math.atan2(target.y - unit.y, target.x - unit.x);
    unit.reload = reload;
    target.health -= damage;
  } else if (target) walk(unit, target);
  else if (unit.order !== "hold") {
    const goal = { x: unit.goalX, y: unit.goalY };
    if (distance(unit, goal) < SPACING) unit.order = "hold";
    else walk(unit, goal);
  }
}

/** Moves a unit a share of the way out to `room` from a point. */
function keepAway(unit: Unit, from: Point, room: number, share: number): void {
  const gap = distance(unit, from);
  if (gap >= room) return;
  if (gap === 0) return void (unit.x += unit.id % 2 ? 1 : -1);
  unit.x += ((unit.x - from.x) / gap) * (room - gap) * share;
  unit.y += ((unit.y - from.y) / gap) * (room - gap) * share;
}

export function battle(world: World<typeof game>, tick: number): void {
  // Tables iterate in id order on every machine, so these lists do too.
  const units = [...world.units];
  const keeps = units.filter(({ kind }) => kind === "keep");
  const armyOf = (seat: number | null): Unit[] => units.filter(({ owner }) => owner === seat);
  const armies = new Map(keeps.map(({ owner }) => [owner, new Crowd(armyOf(owner), SIGHT)]));
  const everyone = new Crowd(units, SPACING);

  for (const unit of units) {
    if (unit.order === "move") unit.target = 0;
    else if ((tick + unit.id) % LOOK_EVERY_TICKS === 0) unit.target = nearestEnemy(unit, armies);
    act(unit, unit.target ? world.units.get(unit.target) : undefined);
    if (unit.kind === "keep") continue;
    everyone.around(unit, (other) => keepAway(unit, other, SPACING - 1, 0.45));
    for (const keep of keeps) keepAway(unit, keep, KINDS.keep.radius + 6, 1);
    for (const lake of LAKES) keepAway(unit, lake, lake.radius + 6, 1);
  }
}
