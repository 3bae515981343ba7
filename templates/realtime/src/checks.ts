// `simulate` runs the real match and real clients on virtual time, so a minute of play takes a moment.
import { simulate, verifyReplay } from "edgetick/testing";
import { expect, test } from "vitest";
import { COINS_TO_WIN } from "./game.ts";
import { rules } from "./rules.ts";

test("a player sees their own move before the server has heard of it", async () => {
  const sim = simulate(rules, { seed: 1 });
  const { match } = await sim.join({ rttMs: 300 });
  await sim.run(1000);
  const before = sim.world.players.of(match.seat)!.x;

  match.setInput({ move: { x: 1, y: 0 } });
  await sim.run(100);
  expect(match.view().players.of(match.seat)!.x).toBeGreaterThan(before);
  expect(sim.world.players.of(match.seat)!.x).toBe(before);
});

test("the bot beats a player who stands still, and the replay agrees", async () => {
  const sim = simulate(rules, { seed: 1 });
  const { match } = await sim.join();
  await sim.run(90_000);

  const winner = match.result!.ranks[0]!;
  expect(winner.bot).toBe(true);
  expect(sim.world.players.of(winner.seat)!.score).toBe(COINS_TO_WIN);
  expect(verifyReplay(rules, sim.replay())).toMatchObject({ ok: true });
});
