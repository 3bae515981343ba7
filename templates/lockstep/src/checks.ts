// `simulate` runs the real match and real clients on virtual time, so a minute of play takes a moment.
import { simulate, verifyReplay } from "edgetick/testing";
import { expect, test } from "vitest";
import { POINTS_TO_WIN } from "./game.ts";
import { rules } from "./rules.ts";

test("a player who keeps running out of the ring loses, and both clients simulate the same match", async () => {
  const sim = simulate(rules, { seed: 1 });
  const runner = await sim.join({ rttMs: 40 });
  const stayer = await sim.join({ rttMs: 200, jitterMs: 30 });
  runner.match.setInput({ move: { x: 0, y: 1 } });
  await sim.run(20_000);

  expect(stayer.match.result?.ranks[0]?.seat).toBe(stayer.match.seat);
  expect(sim.world.wrestlers.of(stayer.match.seat)?.score).toBe(POINTS_TO_WIN);
  expect([...runner.match.confirmed.wrestlers]).toEqual([...stayer.match.confirmed.wrestlers]);
  expect(verifyReplay(rules, sim.replay())).toMatchObject({ ok: true });
});

test("a bot joins a lone player, and pushes them out", async () => {
  const sim = simulate(rules, { seed: 1 });
  const { match } = await sim.join();
  expect(match.status).toBe("waiting");
  await sim.run(90_000);
  expect(match.result?.ranks[0]?.bot).toBe(true);
});
