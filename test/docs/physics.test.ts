// Plays the games of docs/physics.md, from the page's own blocks.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { checkDeterminism, simulate, verifyReplay } from "edgetick/testing";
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
  expect(checkDeterminism(rules, sim.replay())).toMatchObject({ ok: true });
});

test("in the planck game, a player sees their own hit early, and the puck comes back off the wall", async () => {
  const { rules } = await import(join(folder, "pucks.ts"));
  const sim = simulate(rules, { seed: 1 });
  const { match } = await sim.join({ rttMs: 300 });
  await sim.run(2000);
  const puckOf = (world) => [...world.pucks][0];
  match.setInput({ move: { x: 1, y: 0 } });
  await sim.run(620);
  expect([puckOf(match.view()).x > 0, puckOf(sim.world).x]).toEqual([true, 0]);
  await sim.restart();
  const path = [];
  for (let frame = 0; frame < 100; frame++) {
    await sim.run(33);
    path.push({ ...puckOf(sim.world) });
  }
  expect(Math.max(...path.map(({ x }) => x))).toBeCloseTo(7.5, 0);
  expect(Math.min(...path.map(({ vx }) => vx))).toBeLessThan(-1);
  expect(checkDeterminism(rules, sim.replay())).toMatchObject({ ok: true });
});
