// What the server and the page both run: driving, and one step of physics a tick.
import { defineGame, t } from "edgetick";
import { engine, state } from "./bodies.ts";
import { drive, suspend } from "./car.ts";

export const TICK_RATE = 60;
/** The rules hold up play for the goal replay, and the page shows it. */
export const REPLAY = { afterSeconds: 2, seconds: 4.5 };

const point = { x: t.fixed(-64, 64, 1 / 16), y: t.fixed(-64, 64, 1 / 16), z: t.fixed(-64, 64, 1 / 16) };
const team = t.enum(["red", "blue"]);

export const game = defineGame({
  name: "pitch",
  tickRate: TICK_RATE,
  sendRate: 30,
  seats: { min: 1, max: 6 },
  teams: ["red", "blue"],
  options: { seconds: t.int(1, 900).default(180) },
  state,
  engine,

  input: { throttle: t.fixed(-1, 1, 1 / 8), steer: t.fixed(-1, 1, 1 / 8), boost: t.bool(), jump: t.press() },
  // Each page hears what the others are holding, and drives their cars too.
  shareInputs: true,
  events: {
    touch: { at: point, team, impulse: t.int(0, 2000) },
    bump: { at: point },
    goal: { at: point, team, scorer: t.optional(t.seat()), speed: t.int(0, 99) },
  },
  timers: { replay: {}, kickOff: {} },

  control(world, input, ctx) {
    const car = world.cars.of(ctx.seat);
    if (car && ctx.tick >= world.kickOffTick) drive(car, input, ctx.dt);
  },

  move: {
    cars(car, _world, ctx) {
      suspend(car, ctx);
    },
  },

  // Once a tick, after `control` and `move`. Pages predict this too, so a touch and its sparks never wait for the server.
  physics(_world, ctx) {
    ctx.engine.step(ctx.dt);
    for (const { a: ball, b: car, point: at, impulse } of ctx.engine.contacts("balls", "cars")) {
      ball[car.team] = car.id;
      ctx.emit("touch", { at: at ?? ball.position, team: car.team, impulse });
    }
    for (const { point: at } of ctx.engine.contacts("cars", "cars")) if (at) ctx.emit("bump", { at });
  },
});

export type Pitch = typeof game;
