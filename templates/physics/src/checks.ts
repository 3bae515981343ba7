// `simulate` runs the real match, real clients and Rapier on virtual time, so a minute of play takes a moment.
import { simulate, verifyReplay } from "edgetick/testing";
import { expect, test } from "vitest";
import { rules } from "./rules.ts";

test("a player sees their own kick before the server has heard of it, and it scores", async () => {
  const sim = simulate(rules, { seed: 1 });
  const { match } = await sim.join({ rttMs: 300 });
  await sim.run(1000);

  match.setInput({ move: { x: 1, y: 0 } });
  while ([...match.view().balls][0]!.position.x < 0.1 && sim.now < 3000) await sim.run(10);
  expect([...sim.world.balls][0]!.position.x).toBe(0);

  await sim.run(1500);
  expect(match.confirmed.score.red).toBe(1);
});

test("the bot scores against a player who keeps to a corner, and the replay agrees", async () => {
  const sim = simulate(rules, { seed: 1 });
  const { match } = await sim.join();
  match.setInput({ move: { x: 1, y: 1 } });
  await sim.run(15_000);

  expect(sim.world.score.green).toBeGreaterThan(0);
  expect(verifyReplay(rules, sim.replay())).toMatchObject({ ok: true });
});
