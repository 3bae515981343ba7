import { defineRules, playReplay } from "edgetick";
import { simulate, verifyReplay } from "edgetick/testing";
import { expect, test } from "vitest";
import { BALL_RADIUS, GOAL, HALF_LENGTH, HALF_WIDTH, HEIGHT } from "../../examples/pitch/arena.ts";
import { REPLAY, TICK_RATE, game } from "../../examples/pitch/game.ts";
import { GoalReplay } from "../../examples/pitch/goal-replay.ts";
import { rules } from "../../examples/pitch/rules.ts";
import { distance } from "../../examples/pitch/vectors.ts";

const TICK_MS = 1000 / TICK_RATE;
const COUNTDOWN_MS = 3000;
const BREAK_MS = 1000 * (REPLAY.afterSeconds + REPLAY.seconds);
/** The real rules with no bots, so that a test decides everything that moves. */
const quiet = defineRules(game, { ...rules.hooks, bot: undefined, bots: undefined } as {});
const ballOf = (world) => [...world.balls][0];

/** One red player, just after the kick-off. */
async function alone(rttMs, options = {}) {
  const sim = simulate(quiet, { seed: 1, options });
  const { match } = await sim.join({ rttMs });
  await sim.run(COUNTDOWN_MS + 100);
  const shoot = (end, z = 0) =>
    Object.assign(ballOf(sim.world), { position: { x: end * 36, y: 2, z }, velocity: { x: end * 25, y: 0, z: 0 } });
  return { sim, match, shoot };
}

async function runUntil(sim, isDone, seconds) {
  for (let ms = 0; ms < seconds * 1000 && !isDone(); ms += 100) await sim.run(100);
  expect(isDone()).toBe(true);
}

test("at a 100 ms round trip, your own touch of the ball shows within a tick, before the server has it", async () => {
  const { sim, match } = await alone(100);
  Object.assign(sim.world.cars.of(0).position, { x: -8, z: 0 });
  await sim.run(1000);
  const touches = [];
  match.on("touch", (_, { predicted }) => touches.push(predicted));

  /** How long after the key went down each thing was first seen to move. */
  const first = {};
  match.setInput({ throttle: 1 });
  for (let ticks = 1; ticks <= 60; ticks++) {
    await sim.run(TICK_MS);
    for (const [name, world] of Object.entries({ drawn: match.view(), server: sim.world })) {
      if (world.cars.of(0).position.x > -7.999) first[`${name}Car`] ??= ticks;
      if (ballOf(world).position.x > 0.01) first[`${name}Ball`] ??= ticks;
    }
  }
  // The drawn car starts at once, and the drawn ball moves after as long a run as on the server.
  expect(first.drawnCar).toBeLessThanOrEqual(2);
  expect(Math.abs(first.drawnBall - first.drawnCar - (first.serverBall - first.serverCar))).toBeLessThanOrEqual(1);
  expect(first.drawnBall).toBeLessThan(first.serverBall);
  expect(touches).toEqual([true]);
});

test("cars wait for the kick-off, and the clock waits with them", async () => {
  const sim = simulate(quiet, { seed: 1 });
  const { match } = await sim.join({ rttMs: 100 });
  match.setInput({ throttle: 1, boost: true });
  await sim.run(COUNTDOWN_MS - 500);
  for (const world of [sim.world, match.view()]) expect(world.cars.of(0).position.x).toBeCloseTo(-20, 1);
  expect(sim.world.ticksLeft).toBe(180 * TICK_RATE);
  await sim.run(1500);
  expect(sim.world.cars.of(0).position.x).toBeGreaterThan(-15);
});

test("a player who takes a bot's seat starts clear of the other cars", async () => {
  const sim = simulate(rules, { seed: 1 });
  await sim.join();
  await sim.run(1200);
  for (const name of ["Bob", "Cy"]) {
    const { match } = await sim.join({ name });
    await sim.run(100);
    const { position } = sim.world.cars.of(match.seat);
    const near = [...sim.world.cars].filter((car) => distance(car.position, position) < 4);
    expect([sim.world.cars.size, near.length]).toEqual([6, 1]);
  }
});

test("a goal counts once, names its scorer, is shown again, and leads to a kick-off", async () => {
  const { sim, match } = await alone(100);
  const goals = [];
  match.on("goal", (goal) => goals.push(goal));
  Object.assign(sim.world.cars.of(0).position, { x: 18, z: 0 });
  ballOf(sim.world).position.x = 30;
  match.setInput({ throttle: 1, boost: true });

  const goalReplay = new GoalReplay();
  const replayed = [];
  for (let frame = 0; frame < 600 && !(goals[0] && sim.world.phase === "play"); frame++) {
    await sim.run(TICK_MS);
    const bodies = goalReplay.frame(match.view(), sim.now / 1000);
    if (bodies) replayed.push(ballOf(bodies).position.x);
  }
  expect(goals).toMatchObject([{ team: "red", scorer: 0 }]);
  expect(replayed.length / TICK_RATE).toBeCloseTo(REPLAY.seconds, 0);
  expect(replayed[0]).toBeLessThanOrEqual(30);
  expect(replayed.at(-1)).toBeGreaterThan(HALF_LENGTH);
  // Even in slow motion the ball moves on every frame.
  const flight = replayed.filter((x) => x > 32 && x < HALF_LENGTH);
  expect(new Set(flight).size).toBe(flight.length);

  await sim.run(300);
  const view = match.view();
  expect(view.score).toEqual({ red: 1, blue: 0 });
  expect([view.balls.size, ballOf(view).position.x, view.cars.of(0).position.x]).toEqual([1, 0, expect.closeTo(-20)]);
});

test("a shot that is wide comes back, and the side that leads when time runs out wins", async () => {
  const { sim, match, shoot } = await alone(0, { seconds: 3 });
  await sim.join();
  shoot(1, GOAL.halfWidth + 2 * BALL_RADIUS);
  await sim.run(1000);
  expect([sim.world.phase, ballOf(sim.world).position.x < HALF_LENGTH]).toEqual(["play", true]);
  shoot(-1);
  await sim.run(BREAK_MS + COUNTDOWN_MS);
  expect(match.result).toBeNull();
  await sim.run(3000);
  expect(match.result).toMatchObject({
    ranks: [
      { team: "blue", rank: 1 },
      { team: "red", rank: 2 },
    ],
    reason: "Red 0, blue 1.",
  });
});

test("when time runs out on a draw, the next goal wins", async () => {
  const { sim, match, shoot } = await alone(0, { seconds: 1 });
  await sim.run(2000);
  expect([sim.world.ticksLeft, match.result]).toEqual([0, null]);
  shoot(1);
  await sim.run(BREAK_MS + 1000);
  expect(match.result).toMatchObject({ ranks: [{ team: "red", rank: 1 }], reason: "Red 1, blue 0." });
});

test("bots fill both teams and score, play goes on through a restart, and the replay verifies", async () => {
  const sim = simulate(rules, { seed: 1, options: { seconds: 5 } });
  const { match } = await sim.join({ rttMs: 20 });
  await sim.run(COUNTDOWN_MS + 2000);
  expect(
    [...sim.world.cars]
      .map(({ team }) => team)
      .sort()
      .join(),
  ).toBe("blue,blue,blue,red,red,red");

  const { ticksLeft } = sim.world;
  await sim.restart();
  await sim.run(2000);
  expect([match.status, match.view().cars.size, match.view().balls.size]).toEqual(["playing", 6, 1]);
  expect(match.view().ticksLeft).toBeLessThan(ticksLeft);

  await runUntil(
    sim,
    () => {
      for (const { x, y, z } of [...sim.world.cars, ...sim.world.balls].map(({ position }) => position))
        expect(Math.abs(x) < HALF_LENGTH + GOAL.depth && Math.abs(z) < HALF_WIDTH && y > 0 && y < HEIGHT).toBe(true);
      return match.result !== null;
    },
    120,
  );
  const replay = sim.replay();
  expect(verifyReplay(rules, replay)).toMatchObject({ ok: true });
  const player = playReplay(rules, replay);
  player.seek(player.lastTick);
  const { red, blue } = player.view().score;
  const winners = match.result.ranks.filter(({ rank }) => rank === 1).map(({ team }) => team);
  expect([red + blue, winners]).toEqual([1, Array(3).fill(red ? "red" : "blue")]);
});
