import { simulate } from "edgetick/testing";
import { describe, expect, test } from "vitest";
import { sessionOf } from "../../client/session/internals.ts";
import { encodePacket } from "../../src/core/protocol/client-codec.ts";
import { RIGHT, SPEED, STILL, tagRules } from "../support/tag.ts";
import { TICK_MS, film, mean, ownX, seeds, stepsOf, timedMatch } from "./measure.ts";

describe.each([0, 100, 300])("at a round trip of %i ms with 10 ms of jitter", (rttMs) => {
  const link = { rttMs, jitterMs: 10 };

  test("your own player moves on screen within one tick of a key", async () => {
    for (const seed of seeds(5)) {
      const sim = simulate(tagRules(), { seed });
      const ada = await sim.join(link);
      await sim.run(2000);
      for (let attempt = 0; attempt < 12; attempt++) {
        const before = ownX(ada);
        ada.match.setInput(RIGHT);
        await sim.run(Math.ceil(TICK_MS));
        expect(ownX(ada)).toBeGreaterThan(before);
        ada.match.setInput(STILL);
        await sim.run(203);
      }
    }
  });

  test("an undisturbed player is never corrected after the first 2 s", async () => {
    for (const seed of seeds(8)) {
      const sim = simulate(tagRules(), { seed });
      const ada = await sim.join(link);
      await sim.run(2000);
      const { corrections } = ada.match.stats;
      for (let turn = 0; turn < 150; turn++) {
        ada.match.setInput({ move: { x: Math.cos(turn), y: Math.sin(turn) }, aim: turn });
        if (turn % 7 === 0) ada.match.press("fire");
        await sim.run(57);
      }
      expect(ada.match.stats.corrections).toBe(corrections);
      expect(sim.world.shots).toBeGreaterThan(20);
    }
  });

  test("a disturbed player ends exactly where the server says", async () => {
    const sim = simulate(tagRules(), { seed: 1 });
    const ada = await sim.join(link);
    ada.match.setInput(RIGHT);
    await sim.run(2000);
    sim.world.players.of(0).x += 40;
    await sim.run(500);
    ada.match.setInput(STILL);
    await sim.run(1500);
    expect(ada.match.stats).toMatchObject({ corrections: 1, mispredicted: "players[1].x" });
    expect(ownX(ada)).toBe(sim.world.players.of(0).x);
  });

  test("input takes at most half the round trip plus three ticks, and others are drawn at most that late", async () => {
    for (const seed of seeds(6)) {
      const { sim, inputDelays, drawnLateMs } = timedMatch(seed);
      const [ada, bob] = [await sim.join(link), await sim.join(link)];
      ada.match.setInput(RIGHT);
      await sim.run(2000);
      expect(Math.max(...(await inputDelays(ada, 6000)))).toBeLessThanOrEqual(rttMs / 2 + 3 * TICK_MS);
      const late = await film(sim, 60, 2000, () => drawnLateMs(bob));
      expect(Math.max(...late)).toBeLessThanOrEqual(rttMs / 2 + 3 * TICK_MS);
      expect(Math.min(...late)).toBeGreaterThan(rttMs / 2);
    }
  });

  test("within 2 s of a 500 ms stall, input delay is back within a tick, and does not overshoot", async () => {
    for (const seed of seeds(10)) {
      const { sim, inputDelays } = timedMatch(seed);
      const ada = await sim.join(link);
      await sim.run(2000);
      const before = mean(await inputDelays(ada, 2000 + seed * 37));
      ada.link.stall(500);
      await inputDelays(ada, 800);
      const { corrections } = ada.match.stats;
      const after = await inputDelays(ada, 3000);
      for (let from = 0; from + 8 <= after.length; from += 8) {
        expect(Math.abs(mean(after.slice(from, from + 8)) - before)).toBeLessThan(TICK_MS);
      }
      expect(ada.match.stats.corrections).toBe(corrections);
    }
  });
});

test("with 32 players the delays keep their bounds, and with 100 the match gets under 1,000 messages a second", async () => {
  const { sim, inputDelays, drawnLateMs } = timedMatch(1, { seats: { min: 1, max: 100 } });
  const players = [];
  const joinUpTo = async (count) => {
    while (players.length < count) players.push(await sim.join({ rttMs: 60, jitterMs: 10 }));
    await sim.run(2000);
  };
  await joinUpTo(32);
  players[0].match.setInput(RIGHT);
  expect(Math.max(...(await inputDelays(players[0], 2000)))).toBeLessThanOrEqual(30 + 3 * TICK_MS);
  expect(drawnLateMs(players[31])).toBeLessThanOrEqual(30 + 3 * TICK_MS);

  await joinUpTo(100);
  const [{ messagesIn }, { corrections }] = [sim.usage, players[5].match.stats];
  await film(sim, 60, 2000, () => players.forEach(({ match }) => match.setInput({ aim: sim.now / 100 })));
  expect((sim.usage.messagesIn - messagesIn) / 2).toBeLessThanOrEqual(1020);
  expect(players[5].match.stats.corrections).toBe(corrections);
});

test.each([20, 10])("at a send rate of %i, others are drawn at most three send intervals late", async (sendRate) => {
  const { sim, drawnLateMs } = timedMatch(1, { sendRate });
  const [ada, bob] = [await sim.join({ rttMs: 100, jitterMs: 10 }), await sim.join({ rttMs: 100, jitterMs: 10 })];
  ada.match.setInput(RIGHT);
  await sim.run(2000);
  const { snapshots } = bob.match.stats;
  const late = await film(sim, 60, 3000, () => drawnLateMs(bob));
  expect(Math.max(...late)).toBeLessThanOrEqual(50 + 3000 / sendRate);
  expect(Math.abs(bob.match.stats.snapshots - snapshots - 3 * sendRate)).toBeLessThanOrEqual(1);
});

test.each([
  [30, 30],
  [60, 30],
  [144, 30],
  [240, 30],
  [144, 20],
  [60, 10],
])("drawn at %i Hz from %i sends a second, steady players go the same distance, smoothly", async (hertz, sendRate) => {
  for (const seed of seeds(4)) {
    const sim = simulate(tagRules({ sendRate }), { seed });
    const link = { rttMs: seed * 70 - 70, jitterMs: 10 };
    const [ada, bob] = [await sim.join(link), await sim.join(link)];
    ada.match.setInput(RIGHT);
    await sim.run(2000);
    const frames = await film(sim, hertz, 4000, () => [ownX(ada), bob.match.view().players.of(0).x]);
    for (const whose of [0, 1]) {
      const steps = stepsOf(frames.map((frame) => frame[whose]));
      expect(Math.min(...steps)).toBeGreaterThan((0.7 * SPEED) / hertz);
      expect(Math.max(...steps)).toBeLessThan((1.3 * SPEED) / hertz);
      expect(mean(steps) * hertz).toBeCloseTo(SPEED, -0.7);
    }
  }
});

describe("a cheat gains no speed", () => {
  /** A step of 6.667 px is snapped to 6.6875. */
  const LEGAL_STEP = 6.6875;

  async function longestStep(joinOptions, cheat) {
    const xs = [];
    const sim = simulate(tagRules({}, { step: (world) => void xs.push(world.players.of(0).x) }), { seed: 1 });
    const ada = await sim.join({ rttMs: 50, ...joinOptions });
    await sim.run(500);
    const from = sim.tick;
    await film(sim, 30, 4000, () => cheat(ada, sim));
    expect(sim.tick - from).toBeLessThanOrEqual(121);
    expect(xs.at(-1) - xs[0]).toBeGreaterThan(600);
    return Math.max(...stepsOf(xs));
  }

  const forge = ({ match }, tick, stick) => {
    const { game, link } = sessionOf(match);
    const inputs = [{ tick, values: [stick, 0, 0], presses: 0, viewLag: 0 }];
    link.send(
      encodePacket(game.layout, {
        serial: 0,
        tick,
        viewLag: 0,
        receipt: null,
        inputs,
        commands: [],
        answered: 0,
        check: null,
      }),
    );
  };

  test("from a stick of length 1,000", async () => {
    expect(await longestStep({}, ({ match }) => match.setInput({ move: { x: 1000, y: 0 } }))).toBeLessThanOrEqual(
      LEGAL_STEP + 0.04,
    );
  });

  test("from the longest stick that the wire can carry", async () => {
    expect(await longestStep({}, (ada, sim) => forge(ada, sim.tick + 3, [1047, 0]))).toBeLessThanOrEqual(
      LEGAL_STEP + 0.04,
    );
  });

  test("from ten times the messages", async () => {
    const flood = (ada, sim) => seeds(10).forEach((ahead) => forge(ada, sim.tick + ahead, [1000, 0]));
    expect(await longestStep({}, flood)).toBeLessThanOrEqual(LEGAL_STEP + 0.04);
  });

  test("from a clock three times too fast", async () => {
    const wiggle = ({ match }, sim) => match.setInput({ ...RIGHT, aim: sim.now });
    expect(await longestStep({ clockRate: 3 }, wiggle)).toBeLessThanOrEqual(LEGAL_STEP + 0.04);
  });

  test("and input far in the future is neither run early nor lost", async () => {
    const sim = simulate(tagRules());
    const ada = await sim.join();
    await sim.run(500);
    forge(ada, sim.tick + 100_000, [1000, 0]);
    await sim.run(900);
    expect(sim.world.players.of(0).x).toBe(100);
    await sim.run(300);
    expect(sim.world.players.of(0).x).toBeGreaterThan(100);
  });
});

test("NaN, infinite and huge inputs reach a rule in range", async () => {
  const seen = [];
  const sim = simulate(tagRules({ control: (_world, input) => void seen.push(input) }));
  const ada = await sim.join();
  for (const bad of [Number.NaN, Infinity, -Infinity, 1e308, -5]) {
    ada.match.setInput({ move: { x: bad, y: bad }, aim: bad, mark: bad });
    await sim.run(200);
  }
  expect(new Set(seen.map(({ mark }) => mark))).toEqual(new Set([0, 1e6]));
  for (const { move, aim } of seen) {
    expect(Math.hypot(move.x, move.y)).toBeLessThanOrEqual(1);
    expect(Math.abs(aim)).toBeLessThanOrEqual(Math.PI);
  }
});

test.each([0.99, 1.01])("a clock that runs at %f is followed for as long as it drifts", async (clockRate) => {
  const { sim, inputDelays, drawnLateMs } = timedMatch(1);
  const [ada, bob] = [
    await sim.join({ rttMs: 80, jitterMs: 10, clockRate }),
    await sim.join({ rttMs: 80, jitterMs: 10, clockRate }),
  ];
  await sim.run(120_000);
  ada.match.setInput(RIGHT);
  expect(Math.max(...(await inputDelays(ada, 3000)))).toBeLessThanOrEqual(40 + 3 * TICK_MS);
  expect(drawnLateMs(bob)).toBeLessThanOrEqual(40 + 3 * TICK_MS);
  expect([ada.match.stats.corrections, bob.match.stats.starved]).toEqual([0, false]);
});

test("when the round trip changes, the clocks follow it both ways", async () => {
  const { sim, inputDelays, drawnLateMs } = timedMatch(1);
  const [ada, bob] = [await sim.join({ rttMs: 40 }), await sim.join({ rttMs: 40 })];
  ada.match.setInput(RIGHT);
  for (const rttMs of [40, 400, 40]) {
    ada.link.rttMs = bob.link.rttMs = rttMs;
    await sim.run(9000);
    const { corrections } = ada.match.stats;
    expect(Math.max(...(await inputDelays(ada, 1000)))).toBeLessThanOrEqual(rttMs / 2 + 3 * TICK_MS);
    expect(drawnLateMs(bob)).toBeLessThanOrEqual(rttMs / 2 + 3 * TICK_MS);
    expect(ada.match.stats.corrections).toBe(corrections);
    expect(ada.match.stats.rttMs).toBeCloseTo(rttMs, -1);
  }
});

test("the interpolation delay rises fast with jitter, and falls slowly after it", async () => {
  const sim = simulate(tagRules(), { seed: 1 });
  const ada = await sim.join({ rttMs: 60 });
  const delayAfter = async (ms) => (await sim.run(ms), ada.match.stats.interpolationDelayMs);
  const calm = await delayAfter(2000);
  ada.link.jitterMs = 150;
  expect(await delayAfter(1500)).toBeGreaterThan(calm + 60);
  ada.link.jitterMs = 0;
  expect(await delayAfter(1000)).toBeGreaterThan(calm + 30);
  expect(await delayAfter(15_000)).toBeLessThan(calm + 5);
});

test("with no snapshots, others are extrapolated for 100 ms and then held", async () => {
  const sim = simulate(tagRules(), { seed: 1 });
  const [ada, bob] = [await sim.join(), await sim.join()];
  ada.match.setInput(RIGHT);
  await sim.run(2000);
  bob.link.stall(900, "down");
  await sim.run(800);
  expect(bob.match.view().players.of(0).x - bob.match.confirmed.players.of(0).x).toBeCloseTo(SPEED * 0.1, 0);
  expect(bob.match.stats.starved).toBe(true);
});

test("when the server skips lost time, your own player goes on without a jump", async () => {
  const sim = simulate(tagRules(), { seed: 1, alarmPerTick: true });
  const ada = await sim.join({ rttMs: 100 });
  ada.match.setInput(RIGHT);
  await sim.run(2000);
  sim.faults.alarmDelayMs = 250;
  const during = await film(sim, 60, 280, () => ownX(ada));
  sim.faults.alarmDelayMs = 0;
  const after = await film(sim, 60, 1500, () => ownX(ada));
  expect(Math.max(...stepsOf([...during, ...after]).map(Math.abs))).toBeLessThan(8);
});
