// Clients whose clocks run fast or slow.
import { describe, expect, test } from "vitest";
import { ClockRate } from "../../client/session/clock-rate.ts";
import { drawFor } from "../lockstep/support.ts";
import { RIGHT, SPEED, tagRules } from "../support/tag.ts";
import { PLACES } from "../support/threaded.ts";
import { TICK_MS, film, mean, stepsOf, timedMatch } from "./measure.ts";

describe.each([0.8, 0.9, 1.1, 1.25])("a clock that runs at %f", (clockRate) => {
  const link = { rttMs: 100, jitterMs: 10, clockRate };

  test.each([
    ["realtime", {}],
    ["strict lockstep", { mode: "lockstep", lockstep: { strictMs: 200 } }],
  ])("has the delays of a true one in %s, also just after a reconnection", async (_mode, changes) => {
    const { sim, inputDelays } = timedMatch(1, changes);
    const ada = await sim.join(link);
    await sim.run(10_000);
    expect(Math.max(...(await inputDelays(ada, 3000)))).toBeLessThanOrEqual(50 + 3 * TICK_MS);
    ada.link.cut();
    await sim.run(1200);
    expect(Math.max(...(await inputDelays(ada, 1500)))).toBeLessThanOrEqual(50 + 3 * TICK_MS);
    expect(ada.match.stats.interpolationDelayMs).toBeLessThan(2 * TICK_MS);
    expect(ada.match.stats.rttMs).toBeCloseTo(110, -1.3);
  });

  test.each(PLACES)("%s is not corrected, draws smoothly and gains no speed", async (_place, start) => {
    const { sim, match, other } = await start(tagRules(), link);
    await sim.run(4000);
    const { corrections } = match.stats;
    await film(sim, 14, 3000, () => match.setInput({ aim: sim.now }));
    for (const each of [match, other.match]) each.setInput(RIGHT);
    await sim.run(500);
    const xs = () => [0, 1].map((seat) => sim.world.players.of(seat).x);
    const before = xs();
    const drawn = await drawFor(sim, match, 2000, ({ players }) => [players.of(0).x, players.of(1).x]);
    expect(xs()[1] - before[1]).toBe(xs()[0] - before[0]);
    expect(match.stats.corrections).toBe(corrections);
    for (const seat of [0, 1]) {
      const steps = stepsOf(drawn.map((frame) => frame[seat]));
      expect(Math.min(...steps)).toBeGreaterThan((0.8 * SPEED) / 60);
      expect(mean(steps) * 60).toBeCloseTo(SPEED, -1);
    }
  });
});

/** The estimate after each of 120 reports, four a second, given the server's time at which each packet arrived. */
function estimates(arrivalMs) {
  const clock = new ClockRate();
  return Array.from({ length: 120 }, (_, index) => {
    const sentAtMs = 250 * index;
    const before = clock.scale(sentAtMs + 100);
    clock.report(sentAtMs, arrivalMs(sentAtMs), sentAtMs + 100);
    expect(clock.scale(sentAtMs + 100)).toBeCloseTo(before);
    return clock.rate;
  });
}

test.each([500, 1000, 5000, 20_000])("a stall or a longer route at %i ms is not taken for a rate", (atMs) => {
  expect(new Set(estimates((ms) => ms + (ms === atMs ? 900 : 0)))).toEqual(new Set([1]));
  expect(new Set(estimates((ms) => ms + (ms >= atMs ? 300 : 0)))).toEqual(new Set([1]));
});

test("the estimate follows a rate that changes, and is bounded", () => {
  const rates = estimates((ms) => (ms < 10_000 ? 1.1 * ms : 1000 + ms));
  expect([rates[10], rates.at(-1)]).toEqual([expect.closeTo(1.1), 1]);
  expect([estimates(() => 0).at(-1), estimates((ms) => 9 * ms).at(-1)]).toEqual([0.5, 2]);
});
