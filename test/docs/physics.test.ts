// Plays the games of docs/physics.md, from the page's own blocks.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { simulate, verifyReplay } from "edgetick/testing";
import { afterAll, expect, test } from "vitest";
import { filesOf, projectOf } from "./pages.ts";

const folder = projectOf(filesOf("docs/physics.md"));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

test("in the Rapier game, a player hears their own kick once and early, scores, and jumps", async () => {
  const { rules } = await import(join(folder, "rules.ts"));
  const sim = simulate(rules, { seed: 1 });
  const { match } = await sim.join({ rttMs: 100 });
  await sim.run(3000);
  const kicks = [];
  match.on("kick", ({ strength }) => kicks.push({ strength, kicker: [...sim.world.balls][0].kicker }));
  match.setInput({ move: { x: 1, y: 0 } });
  await sim.run(1000);
  match.setInput({ move: { x: 0, y: 0 } });
  expect(kicks).toEqual([{ strength: expect.toSatisfy((strength) => strength > 1), kicker: 0 }]);
  await sim.run(3000);
  expect(match.view().players.of(0).goals).toBe(1);
  match.press("jump");
  await sim.run(400);
  expect(sim.world.players.of(0).position.y).toBeGreaterThan(2);
  expect(verifyReplay(rules, sim.replay())).toMatchObject({ ok: true });
});
