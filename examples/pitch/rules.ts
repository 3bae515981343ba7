// What only the server decides: kick-offs, goals, the clock and who wins.
import { type Context, type Entity, type World, defineRules } from "edgetick";
import { ATTACKS, BALL_RADIUS, RIDE_HEIGHT, type Team } from "./arena.ts";
import { bot } from "./bot.ts";
import { type Pitch, REPLAY, TICK_RATE, game } from "./game.ts";
import { UP, type Vector, ZERO, add, distance, length, subtract, unit } from "./vectors.ts";

const COUNTDOWN_SECONDS = 3;
const BLAST_METRES = 22;
/** Where the red cars start. Blue's places are opposite. They are over 8 m apart, so a car is near one at most. */
const PLACES = [
  { x: -20, z: -9 },
  { x: -26, z: 10 },
  { x: -35, z: 0 },
  { x: -18, z: 18 },
  { x: -30, z: -17 },
  { x: -26, z: -1 },
];

export const rules = defineRules(game, {
  setup(world, ctx) {
    world.ticksLeft = ctx.options.seconds * TICK_RATE;
  },

  start(world, ctx) {
    kickOff(world, ctx);
  },

  join(world, ctx) {
    // The car gets its body from the table's declaration, and loses it when the player leaves.
    const isFree = (place: Vector): boolean => [...world.cars].every((car) => distance(car.position, place) > 4);
    const place = placesOf(ctx.team!).find(isFree)!;
    lineUp(world, world.cars.spawn({ team: ctx.team! }, { owner: ctx.seat }), place);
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

function kickOff(world: World<Pitch>, ctx: Context<Pitch>): void {
  world.phase = "play";
  world.kickOffTick = ctx.tick + COUNTDOWN_SECONDS * TICK_RATE;
  world.balls.spawn({ position: { x: 0, y: BALL_RADIUS, z: 0 } });
  const places = { red: placesOf("red"), blue: placesOf("blue") };
  for (const car of world.cars) lineUp(world, car, places[car.team].shift()!);
}

function placesOf(team: Team): Vector[] {
  return PLACES.map(({ x, z }) => ({ x: ATTACKS[team] * x, y: RIDE_HEIGHT, z: ATTACKS[team] * z }));
}

function lineUp(world: World<Pitch>, car: Entity<Pitch, "cars">, place: Vector): void {
  car.position = place;
  car.rotation = ATTACKS[car.team] > 0 ? { x: 0, y: 0, z: 0, w: 1 } : { x: 0, y: 1, z: 0, w: 0 };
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

function finish({ score: { red, blue } }: World<Pitch>, ctx: Context<Pitch>): void {
  ctx.end({ winner: red > blue ? "red" : "blue", reason: `Red ${red}, blue ${blue}.` });
}
