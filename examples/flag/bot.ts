// A bot reads the world and returns input, as a player does. It cannot do anything that a player cannot.
import { type BotContext, type Entity, type Input, type ReadonlyWorld, math } from "edgetick";
import { BASES, HEIGHT, type Point, ROCKS, distance, halfOf, rivalOf } from "./field.ts";
import type { Flag } from "./game.ts";

type Player = Readonly<Entity<Flag, "players">>;

/** A guard at full speed, with a bot's reflexes, would let nobody past. */
const GUARD_PACE = 0.7;
const DODGE_PX = 130;

export function bot(world: ReadonlyWorld<Flag>, ctx: BotContext<Flag>): Input<Flag> | undefined {
  const me = world.players.of(ctx.seat);
  if (!me) return;
  const players = [...world.players];
  const rivals = players
    .filter(({ team, frozen }) => team !== me.team && !frozen)
    .sort((a, b) => distance(me, a) - distance(me, b));
  // The second member of a team guards, and the rest raid.
  const guards = players.filter(({ team }) => team === me.team).indexOf(me) === 1;
  // A slow drift, different for each seat, so that no two runs take the same line.
  const drift = math.sin(ctx.tick * ctx.dt * (0.7 + ctx.seat * 0.13) + ctx.seat * 2);
  return { move: guards && !me.carrying ? guard(me, rivals, drift) : raid(me, rivals, drift) };
}

function guard(me: Player, rivals: Player[], drift: number): Point {
  const intruder = rivals.find(({ carrying }) => carrying) ?? rivals.find((rival) => halfOf(rival) === me.team);
  const post = { x: BASES[me.team].x + (me.team === "red" ? 150 : -150), y: HEIGHT / 2 + drift * 90 };
  return steer(me, intruder ? aheadOf(intruder, distance(me, intruder) / 2) : post, [], GUARD_PACE);
}

/** Where a raider will be after running that far straight for its goal. */
function aheadOf(raider: Player, lead: number): Point {
  const goal = goalOf(raider);
  const share = lead / Math.max(lead, distance(raider, goal), 1);
  return { x: raider.x + (goal.x - raider.x) * share, y: raider.y + (goal.y - raider.y) * share };
}

function goalOf({ team, carrying }: Player): Point {
  return BASES[carrying ? team : rivalOf(team)];
}

function raid(me: Player, rivals: Player[], drift: number): Point {
  const thief = rivals.find(({ carrying }) => carrying);
  const rivalBase = BASES[rivalOf(me.team)];
  // At equal speeds a thief can be cut off, but never caught from behind.
  if (thief && !me.carrying && distance(me, rivalBase) < distance(thief, rivalBase)) return steer(me, thief, [], 1);
  const base = goalOf(me);
  const goal = { x: base.x, y: base.y + drift * Math.abs(base.x - me.x) * 0.6 };
  return steer(
    me,
    goal,
    rivals.filter((rival) => me.carrying || halfOf(rival) !== me.team),
    1,
  );
}

/** Heads for the goal, and swerves around rocks and threats that are in the way. */
function steer(me: Point, goal: Point, threats: Point[], pace: number): Point {
  const heading = math.atan2(goal.y - me.y, goal.x - me.x);
  const obstacles = [
    ...ROCKS.map((rock) => ({ ...rock, reach: rock.radius + 40 })),
    ...threats.map(({ x, y }) => ({ x, y, reach: DODGE_PX })),
  ];
  let swerve = 0;
  for (const obstacle of obstacles) {
    const nearness = 1 - distance(me, obstacle) / obstacle.reach;
    const bearing = math.atan2(obstacle.y - me.y, obstacle.x - me.x) - heading;
    if (nearness > 0 && math.cos(bearing) > 0) swerve += nearness * (math.sin(bearing) > 0 ? -2.4 : 2.4);
  }
  const speed = Math.min(pace, distance(me, goal) / 10);
  return { x: math.cos(heading + swerve) * speed, y: math.sin(heading + swerve) * speed };
}
