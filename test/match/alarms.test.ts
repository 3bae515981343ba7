import { verifyReplay } from "edgetick/testing";
import { expect, test } from "vitest";
import { LEASE_MS } from "../../src/cloudflare/lifecycle/alarm-lease.ts";
import { RIGHT, STILL, plain, tagRules } from "../support/tag.ts";
import { MINUTE_MS, host } from "./support.ts";

const SLOW = { tickRate: 10 };

test("the lease and alarmPerTick give the same frames for the same records", async () => {
  async function play(alarmPerTick) {
    const sim = host(tagRules(), { seed: 2, alarmPerTick });
    // No packet arrives at the very moment of a tick, where either could come first.
    const players = [await sim.join({ rttMs: 60.13 }), await sim.join({ rttMs: 140.27 })];
    for (let move = 0; move < 36; move++) {
      players[move % 2].match.setInput(move % 3 ? RIGHT : STILL);
      players[move % 2].match.press("fire");
      await sim.run(310);
    }
    return sim;
  }
  const [leased, alarmed] = [await play(false), await play(true)];
  expect(leased.world.shots).toBeGreaterThan(32);
  // A replay holds every record, every tick's hash and the frames.
  expect(alarmed.replay()).toEqual(leased.replay());
  expect(leased.usage.alarms).toBe(1);
  expect(alarmed.usage.alarms).toBeGreaterThanOrEqual(alarmed.tick - 1);
});

test("ticks keep to their rate without drift", async () => {
  const sim = host(tagRules({ tickRate: 7 }));
  await sim.join();
  await sim.run(100);
  const { tick } = sim;
  await sim.run(2 * MINUTE_MS);
  expect(sim.tick - tick).toBe(7 * 120);
});

test("with alarms withheld nothing ticks past the lease, and the next alarm resumes play without a burst", async () => {
  const sim = host(tagRules(SLOW));
  const ada = await sim.join();
  await sim.run(10);
  sim.faults.alarmDelayMs = Infinity;
  await sim.run(LEASE_MS);
  const { tick } = sim;
  expect(tick).toBeGreaterThan(890);
  ada.match.setInput(RIGHT);
  await sim.run(2 * MINUTE_MS);
  expect(sim.tick).toBe(tick);
  sim.faults.alarmDelayMs = 0;
  await sim.run(2000);
  expect(sim.tick - tick).toBeGreaterThan(10);
  expect(sim.tick - tick).toBeLessThanOrEqual(21);
  expect([ada.match.status, ada.match.tick]).toEqual(["playing", sim.tick]);
});

test("a late alarm holds up neither the start of a match nor its restart", async () => {
  const sim = host(tagRules(SLOW));
  sim.faults.alarmDelayMs = MINUTE_MS;
  await sim.join();
  for (let run = 0; run < 2; run++) {
    await sim.run(1000);
    const { tick } = sim;
    await sim.run(5000);
    expect(sim.tick - tick).toBe(50);
    await sim.restart();
  }
});

test("alarms that each come a minute late do not pause play", async () => {
  const sim = host(tagRules(SLOW));
  const ada = await sim.join();
  await sim.run(10);
  sim.faults.alarmDelayMs = MINUTE_MS;
  const arrivals = [];
  ada.link.tap(() => arrivals.push(sim.now));
  await sim.run(2.5 * MINUTE_MS);
  expect(arrivals).toHaveLength(1500);
  expect(Math.max(...arrivals.slice(1).map((ms, index) => ms - arrivals[index]))).toBeLessThanOrEqual(101);
});

test.each([false, true])("a repeated alarm adds no tick (alarmPerTick %s)", async (alarmPerTick) => {
  const sim = host(tagRules(SLOW), { alarmPerTick });
  sim.faults.repeatAlarms = true;
  await sim.join();
  await sim.run(50);
  const { tick } = sim;
  await sim.run(25_000);
  expect(sim.tick - tick).toBe(250);
});

const EDGES = [15, 16, 31, 32].flatMap((power) => ["realtime", "lockstep"].map((mode) => [power, mode]));

test.each(EDGES)("nothing wraps as ticks pass 2^%i in %s mode", async (power, mode) => {
  const rules = tagRules({ mode });
  async function play(firstTick) {
    const sim = host(rules, { firstTick });
    const ada = await sim.join({ rttMs: 60 });
    const fired = [];
    ada.match.on("fired", (_event, { tick }) => fired.push(tick - firstTick));
    ada.match.setInput(RIGHT);
    for (let shot = 0; shot < 12; shot++) {
      await sim.run(300);
      ada.match.press("fire");
    }
    await sim.run(500);
    await sim.restart();
    await sim.run(1000);
    expect(verifyReplay(rules, sim.replay()).ok).toBe(true);
    const { corrections } = ada.match.stats;
    const ticks = [sim.tick - firstTick, ada.match.tick - firstTick];
    return { fired, corrections, ticks, players: plain(ada.match.confirmed.players) };
  }
  const [high, low] = [await play(2 ** power - 60), await play(0)];
  expect(low.fired).toHaveLength(12);
  expect(high).toEqual(low);
});
