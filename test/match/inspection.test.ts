// What an operator sees of a match: each player's round trip, and a state of any size.
import * as edgetick from "edgetick";
import { expect, test } from "vitest";
import { clip } from "../../src/match/clip.ts";
import { lockstepTag } from "../lockstep/support.ts";
import { largeRules } from "../support/large-world.ts";
import { tagRules } from "../support/tag.ts";
import { MINUTE_MS, diceRules, host } from "./support.ts";

async function roundTrips(sim) {
  sim.object.call((match) => match.wake(sim.now));
  sim.object.call((match) => match.operate(sim.now).probe());
  await sim.until(sim.object.when(({ isProbing }) => !isProbing));
  return sim.object.call((match) => match.operate(sim.now).inspect()).roster.map(({ rttMs }) => rttMs);
}

test.each([
  ["realtime", tagRules()],
  ["lockstep", lockstepTag()],
  ["turns", diceRules()],
])("in %s mode, the round trip is the link's as it is now", async (_, rules) => {
  const sim = host(rules);
  const players = [await sim.join({ rttMs: 40 }), await sim.join({ rttMs: 180 })];
  const troubles = [];
  for (const { match } of players) match.onStatus((status) => status === "reconnecting" && troubles.push(status));
  await sim.run(MINUTE_MS);
  const { rowsWritten } = sim.usage;
  expect(await roundTrips(sim)).toEqual([40, 180]);
  expect(sim.usage.rowsWritten - rowsWritten).toBeLessThanOrEqual(1);
  players[0].link.rttMs = 300;
  players[1].link.rttMs = 20;
  await sim.run(2000);
  expect(await roundTrips(sim)).toEqual([300, 20]);
  await sim.run(2000);
  expect([troubles, sim.logs]).toEqual([[], []]);
});

test("a stalled link holds an inspection up for a second, and shows how long it has been silent", async () => {
  const sim = host(diceRules());
  const [ada] = [await sim.join({ rttMs: 40 }), await sim.join({ rttMs: 60 })];
  await sim.run(1000);
  ada.link.stall(5000);
  const fromMs = sim.now;
  expect(await roundTrips(sim)).toEqual([1000, 60]);
  expect(sim.now - fromMs).toBe(1000);
  await sim.run(2000);
  expect(await roundTrips(sim)).toEqual([3060, 60]);
});

test("a huge state is cut short, and says where", async () => {
  const sim = host(largeRules(edgetick, "turns", 600));
  await sim.join();
  const { world, cuts } = sim.object.call((match) => match.operate(sim.now).inspect(1000));
  expect(cuts).toEqual([{ path: "world.pages", shown: world.pages.length, total: 600 }]);
  expect(world).toMatchObject({ said: 0, steps: 0 });
  expect(world.pages.length).toBeGreaterThan(20);
  expect(JSON.stringify(world).length).toBeLessThan(35_000);
  const whole = sim.object.call((match) => match.operate(sim.now).inspect());
  expect([whole.world.pages.length, whole.cuts]).toEqual([600, undefined]);
});

test("a long list does not hide the fields after it", () => {
  const cuts = [];
  const grid = Array.from({ length: 500 }, () => new Array(500).fill(0));
  const clipped = clip({ grid, text: "x".repeat(1e5), turn: 3, small: [1, 2] }, 100, "world", cuts);
  expect(clipped).toMatchObject({ turn: 3, small: [1, 2] });
  expect(cuts.map(({ path }): string => path).sort()).toEqual(["world.grid", "world.grid[0]", "world.text"]);
  expect(JSON.stringify(clipped).length).toBeLessThan(100 * 32);
});
