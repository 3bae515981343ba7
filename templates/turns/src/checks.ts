// `simulate` runs the real match and real clients on virtual time, so a minute of play takes a moment.
import { simulate, verifyReplay } from "edgetick/testing";
import { expect, test } from "vitest";
import { rules } from "./rules.ts";

async function twoPlayers() {
  const sim = simulate(rules, { seed: 1 });
  const first = (await sim.join()).match;
  const second = (await sim.join()).match;
  return { sim, first, second };
}

test("four in a column wins, even if the server restarts on the way", async () => {
  const { sim, first, second } = await twoPlayers();
  for (let round = 0; round < 3; round++) {
    await sim.until(first.command("drop", { column: 0 }));
    await sim.until(second.command("drop", { column: 1 }));
  }
  await sim.restart();
  await sim.until(first.command("drop", { column: 0 }));

  expect(sim.result?.ranks[0]?.seat).toBe(first.seat);
  expect(verifyReplay(rules, sim.replay())).toMatchObject({ ok: true });
});

test("a move out of turn is refused", async () => {
  const { sim, second } = await twoPlayers();
  await expect(sim.until(second.command("drop", { column: 3 }))).rejects.toThrow("It is not your turn.");
});

test("a player who runs out of time loses", async () => {
  const { sim, second } = await twoPlayers();
  await sim.run(61_000);
  expect(second.result?.ranks[0]?.seat).toBe(second.seat);
});
