// A seat's waiting commands, and its share of one tick.
import * as current from "edgetick";
import { expect, test } from "vitest";
import { largeRules } from "../support/large-world.ts";
import { host } from "./support.ts";

const { defineGame, defineRules, t } = current;
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

test("commands beyond a seat's bytes for one tick wait, and each still runs once, in order", async () => {
  const flags = t.list(t.bool(), 100_000);
  const game = defineGame({
    name: "flags",
    tickRate: 1,
    seats: { min: 1, max: 1 },
    state: { ran: t.list(t.int(0, 99), 99) },
    commands: { set: { n: t.int(0, 99), flags } },
  });
  const sim = host(defineRules(game, { commands: { set: (world, { n }) => void world.ran.push(n) } }));
  const { match } = await sim.join();
  const counts = [0];
  match.onSnapshot(() => counts.push(match.confirmed.ran.length));
  await sim.until(Promise.all(times(5, (n) => match.command("set", { n, flags: times(100_000, () => true) }))));
  expect([...sim.world.ran]).toEqual(times(5, (n) => n));
  // Each takes 800 KB of memory, so the second fills a tick.
  expect(Math.max(...counts.slice(1).map((count, index) => count - counts[index]))).toBe(2);
});

test.each([
  ["realtime", 32 * 4],
  ["turns", 2000],
])("in %s mode, room commands are settled at %i a second, and none is lost", async (mode, aSecond) => {
  const sim = host(largeRules(current, mode, 0));
  const { match } = await sim.join();
  let [asked, answered] = [0, 0];
  async function askAgainAndAgain() {
    for (const endMs = sim.now + 4000; sim.now < endMs; answered++) await match.setReady(asked++ % 2 === 0);
  }
  const asking = Promise.all(times(1000, askAgainAndAgain));
  await sim.run(4000);
  expect(answered).toBeLessThanOrEqual(5 * aSecond + 1000 * (mode === "turns"));
  await sim.until(asking);
  expect([answered, match.error]).toEqual([asked, null]);
});
