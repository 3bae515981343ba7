// A test may set a scene by changing the simulator's world.
import { expect, test } from "vitest";
import { tagRules } from "../support/tag.ts";
import { MINUTE_MS, diceRules, host } from "./support.ts";

test.each([
  ["before it hibernates", 0, MINUTE_MS],
  ["while it hibernates", MINUTE_MS, MINUTE_MS],
  ["just before it wakes", MINUTE_MS, 0],
])("a change to the world that is made %s is there for the next move", async (_, beforeMs, afterMs) => {
  const sim = host(diceRules());
  const [ada] = [await sim.join(), await sim.join()];
  await sim.run(100 + beforeMs);
  sim.world.players.of(0).total = 1000;
  sim.secret.lastFace = 6;
  await sim.run(afterMs);
  expect(sim.world.players.of(0).total).toBe(1000);
  await sim.until(ada.match.command("roll"));
  expect(ada.match.confirmed.players.of(0).total).toBe(1006 + sim.world.rolls[0]);
});

test("a change that is made just after a restart is kept", async () => {
  const sim = host(tagRules());
  const { match } = await sim.join();
  await sim.run(2000);
  await sim.restart();
  sim.world.shots = 7;
  await sim.run(3000);
  expect(match.confirmed.shots).toBe(7);
});

test("what a test spawns and what the rules spawn next have different ids", async () => {
  const sim = host(tagRules());
  await sim.join();
  await sim.run(500);
  const { id } = sim.world.bullets.spawn({}, { owner: 0 });
  const { match } = await sim.join();
  expect(match.confirmed.players.of(1).id).toBe(id + 1);
});
