// A bot reads the world and returns input, as a player does. In each team the best placed car attacks, and the rest cover.
import { type Entity, type Input, type ReadonlyWorld, math } from "edgetick";
import { ATTACKS, BALL_RADIUS, GOAL, HALF_LENGTH, HALF_WIDTH } from "./arena.ts";
import type { Pitch } from "./game.ts";
import { type Vector, add, axesOf, distance, dot, length, subtract, unit } from "./vectors.ts";

type Car = Readonly<Entity<Pitch, "cars">>;
type Ball = Readonly<Entity<Pitch, "balls">>;

const flat = ({ x, z }: Vector): Vector => ({ x, y: 0, z });

export function bot(
  world: Pick<ReadonlyWorld<Pitch>, "cars" | "balls">,
  { seat, tick }: { readonly seat: number; readonly tick: number },
): Input<Pitch> {
  const me = world.cars.of(seat);
  const [ball] = world.balls;
  if (!me || !ball) return { throttle: 0, steer: 0, boost: false, jump: false };
  const rank = [...world.cars].filter((car) => car.team === me.team && effort(car, ball) < effort(me, ball)).length;
  // A slow drift, different for each seat, so that no two attacks take the same line.
  const drift = math.sin(tick / (70 + 9 * seat) + 2 * seat);
  const input = rank === 0 ? attack(me, ball, drift) : cover(me, ball, rank);
  // A car that is pushing and getting nowhere hops free.
  const isStuck = input.throttle === 1 && length(me.velocity) < 1 && (tick + 17 * seat) % 45 === 0;
  return { ...input, jump: input.jump || isStuck };
}

/** How far a car is from a useful touch. Being on the wrong side of the ball, or facing away, counts as further. */
function effort(car: Car, ball: Ball): number {
  const toBall = subtract(ball.position, car.position);
  const facing = dot(axesOf(car.rotation).forward, unit(toBall));
  return length(toBall) - 5 * facing + (toBall.x * ATTACKS[car.team] < 0 ? 14 : 0);
}

function attack(me: Car, ball: Ball, drift: number): Input<Pitch> {
  const gap = distance(flat(me.position), flat(ball.position));
  const meeting = inside(add(ball.position, ball.velocity, Math.min(1, gap / (length(me.velocity) + 14))));
  const goal = { x: ATTACKS[me.team] * (HALF_LENGTH + 3), y: 0, z: (drift * GOAL.halfWidth) / 2 };
  const shot = unit(subtract(goal, meeting));
  // It aims behind the ball, and further behind the worse its angle, so that it curves in facing the goal.
  const lined = dot(shot, unit(subtract(meeting, flat(me.position))));
  const behind = BALL_RADIUS + Math.min(9, gap * 0.55) * Math.min(1, 0.3 + 2 * (1 - lined));
  let target = add(meeting, shot, -behind);
  // From the wrong side it goes round, and not through the ball towards its own goal.
  if (lined < -0.3) target = add(target, { x: 0, y: 0, z: me.position.z > meeting.z ? 1 : -1 }, 4);
  const input = steerTo(me, inside(target));
  const rise = ball.position.y - me.position.y;
  const isInReach = gap < 2.5 + length(me.velocity) / 5 && lined > 0.3;
  const jump = isInReach && (me.grounded ? rise > 1.8 && rise < 4.5 : gap < 3.2 && Math.abs(rise) < 1.5);
  // It waits under a high ball.
  return rise > 4.5 && gap < 6 ? { ...input, throttle: 0.25, boost: false } : { ...input, jump };
}

/** The second car follows the play, and the third stays nearer its goal. */
function cover(me: Car, ball: Ball, rank: number): Input<Pitch> {
  const home = { x: -ATTACKS[me.team] * (HALF_LENGTH - 4), y: 0, z: 0 };
  const post = add(home, subtract({ ...ball.position, y: 0, z: ball.position.z / 3 }, home), rank === 1 ? 0.65 : 0.25);
  const gap = distance(flat(me.position), post);
  if (gap < 6) return { ...steerTo(me, ball.position), throttle: 0.25, boost: false };
  const input = steerTo(me, post);
  return { ...input, boost: input.boost && gap > 25 };
}

function inside({ x, z }: Vector): Vector {
  return { x: math.clamp(x, 1 - HALF_LENGTH, HALF_LENGTH - 1), y: 0, z: math.clamp(z, 2 - HALF_WIDTH, HALF_WIDTH - 2) };
}

function steerTo(me: Car, target: Vector): Input<Pitch> {
  const { forward, right } = axesOf(me.rotation);
  // From inside a goal, the only way is out through its mouth.
  const isInGoal = Math.abs(me.position.x) > HALF_LENGTH;
  const way = subtract(isInGoal ? { x: me.position.x * 0.85, y: 0, z: 0 } : target, me.position);
  const angle = math.atan2(dot(way, right), dot(way, forward));
  // It slows for a target that is inside its turning circle.
  const isTight = length(way) < 13 * Math.abs(math.sin(angle));
  return {
    throttle: isTight ? 0.5 : 1,
    steer: math.clamp(angle * 2.5, -1, 1),
    boost: Math.abs(angle) < 0.25 && me.grounded && me.fuel > (me.boosting ? 0 : 0.3),
    jump: false,
  };
}
