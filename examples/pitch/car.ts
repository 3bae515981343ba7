// How a car handles. It is all arithmetic on the car's own fields, which Rapier takes up in the next step.
import { type Entity, type Input, type MoveContext, math } from "edgetick";
import { RIDE_HEIGHT } from "./arena.ts";
import type { Pitch } from "./game.ts";
import { UP, type Vector, add, axesOf, cross, dot, length, scale, subtract, unit } from "./vectors.ts";

type Car = Entity<Pitch, "cars">;

// Metres, seconds and radians.
const SPEED = { top: 17, boosted: 26, jump: 8.5, flip: 7, turn: 2.7 };
const ACCELERATION = { engine: 20, brake: 40, coast: 6, boost: 20 };
const FUEL_SECONDS = { burn: 2.5, refill: 7 };
/** The share of a sideways slide that the tyres take away in a tick. */
const GRIP = 0.2;
const SPRING = { stiffness: 320, damping: 26, travel: 0.35 };
/** A flip is one whole turn in this many ticks. */
const FLIP_TICKS = 36;

/** Applies one tick of a driver's input. */
export function drive(car: Car, { throttle, steer, boost, jump }: Input<Pitch>, dt: number): void {
  const { forward, up, right } = axesOf(car.rotation);
  const speed = dot(car.velocity, forward);
  car.steer = math.approach(car.steer, steer, 10 * dt);
  car.boosting = boost && car.fuel > 0;
  car.fuel += boost ? -dt / FUEL_SECONDS.burn : dt / FUEL_SECONDS.refill;

  let wanted = speed;
  if (car.boosting) {
    wanted = math.approach(speed, SPEED.boosted, (ACCELERATION.boost + (car.grounded ? 10 : 0)) * dt);
  } else if (car.grounded) {
    const isCoasting = throttle === 0 || Math.abs(speed) > SPEED.top;
    const rate = throttle * speed < 0 ? "brake" : isCoasting ? "coast" : "engine";
    wanted = math.approach(speed, throttle * SPEED.top, ACCELERATION[rate] * dt);
  }
  car.velocity = add(car.velocity, forward, wanted - speed);

  // Wheels turn a car only while it rolls. In the air it turns freely.
  const turn = -car.steer * SPEED.turn * (car.grounded ? math.clamp(speed / 5, -1, 1) : 1);
  if (!car.flipTicks) car.angularVelocity = add(car.angularVelocity, up, (turn - dot(car.angularVelocity, up)) * 0.4);

  if (jump && car.grounded) {
    car.velocity = add(car.velocity, up, SPEED.jump);
  } else if (jump && car.canFlip) {
    // A second jump throws the car head over heels, the way that it is steered.
    const way = unit(add(scale(right, steer), forward, throttle || (steer ? 0 : 1)));
    car.velocity = add({ ...car.velocity, y: Math.max(car.velocity.y, 3) }, way, SPEED.flip);
    car.angularVelocity = scale(cross(up, way), (2 * Math.PI) / (FLIP_TICKS * dt));
    car.flipTicks = FLIP_TICKS;
    car.canFlip = false;
  }
}

/** Holds a car on its wheels, on the floor or on a wall. In the air, or on its back, it rights itself. */
export function suspend(car: Car, { engine, dt }: MoveContext<Pitch>): void {
  const { forward, up, right } = axesOf(car.rotation);
  const ground = engine.castRay(car.position, scale(up, -1), RIDE_HEIGHT + SPRING.travel, { only: ["floor", "walls"] });
  const rising = ground ? dot(car.velocity, ground.normal) : 0;
  car.grounded = ground !== null && rising < SPEED.jump / 2 && !car.flipTicks;
  if (car.flipTicks) {
    car.flipTicks--;
  } else if (ground && car.grounded) {
    const push = (RIDE_HEIGHT - ground.distance) * SPRING.stiffness - rising * SPRING.damping;
    car.velocity = add(add(car.velocity, ground.normal, push * dt), right, -dot(car.velocity, right) * GRIP);
    car.canFlip = true;
    tilt(car, up, cross(up, ground.normal), 16);
  } else {
    const axis = cross(up, UP);
    tilt(car, up, up.y > 0 ? axis : length(axis) > 0.1 ? unit(axis) : forward, 5);
  }
}

/** Eases a car's pitch and roll towards a turn about `axis`, and leaves its steering alone. */
function tilt(car: Car, up: Vector, axis: Vector, rate: number): void {
  const wanted = add(scale(axis, rate), up, dot(car.angularVelocity, up));
  car.angularVelocity = add(car.angularVelocity, subtract(wanted, car.angularVelocity), rate / 32);
}
