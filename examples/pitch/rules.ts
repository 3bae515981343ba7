// What only the server decides: kick-offs, goals, the clock and who wins.
import { type Context, type Entity, type World, defineRules } from "edgetick";
import { ATTACKS, BALL_RADIUS, RIDE_HEIGHT } from "./arena.ts";
import { bot } from "./bot.ts";
import { type Pitch, TICK_RATE, game } from "./game.ts";
import { REPLAY } from "./timing.ts";
import { UP, ZERO, add, distance, length, subtract, unit } from "./vectors.ts";

const COUNTDOWN_SECONDS = 3;
const BLAST_METRES = 22;
/** Where the red cars start. Blue's places are opposite. */
const PLACES = [{ x: -20, z: -9 }, { x: -26, z: 10 }, { x: -35, z: 0 }]; // oxfmt-ignore

export const rules = defineRules(game, {
  start(world, ctx) {
    world.ticksLeft = ctx.options.seconds * TICK_RATE;
    kickOff(world, ctx);
  },

  join(world, ctx) {
    // The car gets its body from the table's declaration, and loses it when the player leaves.
    lineUp(world, world.cars.spawn({ team: ctx.team! }, { owner: ctx.seat }));
  },

  step(world, ctx) {
    if (world.phase !== "play" || ctx.tick < world.kickOffTick) return;
    world.ticksLeft--;
    // Rules hear of contacts as `physics` does. A goal is decided here, so that no page celebrates a wrong guess.
    const [goal] = ctx.engine.contacts("balls", "goals");
    if (goal) score(world, goal.a, ctx);
    else if (isDecided(world)) finish(world, ctx);
  },

  timers: {
    replay(world, _payload, ctx) {
      world.phase = "replay";
      ctx.after(REPLAY.seconds, "kickOff");
    },
    kickOff: (world, _payload, ctx) => (isDecided(world) ? finish(world, ctx) : kickOff(world, ctx)),
  },

  bot,
  bots: { fillTo: 6, afterSeconds: 1 },
});

function kickOff(world: World<Pitch>, ctx: Context<Pitch>): undefined {
  world.phase = "play";
  world.kickOffTick = ctx.tick + COUNTDOWN_SECONDS * TICK_RATE;
  world.balls.spawn({ position: { x: 0, y: BALL_RADIUS, z: 0 } });
  for (const car of world.cars) lineUp(world, car);
}

function lineUp(world: World<Pitch>, car: Entity<Pitch, "cars">): void {
  const place = [...world.cars].filter(({ team }) => team === car.team).indexOf(car);
  const { x, z } = PLACES[place % PLACES.length]!;
  const way = ATTACKS[car.team];
  car.position = { x: way * x, y: RIDE_HEIGHT, z: way * (place < PLACES.length ? z : z + 4) };
  car.rotation = way > 0 ? { x: 0, y: 0, z: 0, w: 1 } : { x: 0, y: 1, z: 0, w: 0 };
  Object.assign(car, { velocity: ZERO, angularVelocity: ZERO, fuel: 0.6, steer: 0, boosting: false, flipTicks: 0 });
  // However near it was, no page draws it sliding there.
  world.cars.teleport(car);
}

function score(world: World<Pitch>, ball: Entity<Pitch, "balls">, ctx: Context<Pitch>): void {
  const at = ball.position;
  const team = at.x > 0 ? "red" : "blue";
  world.score[team]++;
  world.phase = "goal";
  ctx.emit("goal", { at, team, scorer: world.cars.get(ball[team])?.owner ?? null, speed: length(ball.velocity) });
  ctx.after(REPLAY.afterSeconds, "replay");
  // The ball explodes, and throws the nearest cars.
  world.balls.despawn(ball);
  for (const car of world.cars) {
    const strength = Math.max(0, BLAST_METRES - distance(car.position, at));
    car.velocity = add(car.velocity, add(unit(subtract(car.position, at)), UP, 0.7), strength * 1.2);
  }
}

/** When time runs out on a draw, the next goal wins. */
function isDecided({ ticksLeft, score: { red, blue } }: World<Pitch>): boolean {
  return ticksLeft <= 0 && red !== blue;
}

function finish({ score: { red, blue } }: World<Pitch>, ctx: Context<Pitch>): undefined {
  ctx.end({ winner: red > blue ? "red" : "blue", reason: `Red ${red}, blue ${blue}.` });
}
