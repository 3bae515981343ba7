// `simulate` runs the real match and real clients on virtual time. It allows no real I/O, so a Map stands in for D1.
import { defineBackend } from "edgetick";
import { simulate, verifyReplay } from "edgetick/testing";
import { expect, test } from "vitest";
import { rules } from "./rules.ts";

/** A match whose word is NOON, for a player who has 10 coins. The database fails the first `failures` writes. */
async function noon(failures = 0) {
  const rewards = new Map<string, number>();
  const backend = defineBackend(rules, {
    create: () => ({ secret: { word: "NOON" } }),
    join: () => ({ profile: { coins: 10 } }),
    calls: {
      reward({ coins }, { id }) {
        if (failures-- > 0) throw new Error("The database is down.");
        rewards.set(id, coins);
      },
    },
  });
  const sim = simulate(rules, { seed: 1, backend, log() {} });
  const { match } = await sim.join();
  const guess = (letter: string) => sim.until(match.command("guess", { letter }));
  return { sim, match, guess, rewards };
}

test("a page is sent only the letters that were found", async () => {
  const { match, guess } = await noon();
  await guess("O");
  expect(match.confirmed.shown).toBe("_OO_");
  expect(match.confirmed.players.of(match.seat)?.coins).toBe(12);
  await expect(guess("O")).rejects.toThrow("tried O already");
});

test("coins are saved once, although the database is down at first and the server restarts", async () => {
  const { sim, guess, rewards } = await noon(3);
  await guess("O");
  await sim.restart();
  await guess("N");
  await sim.run(30_000);
  expect([...rewards.values()]).toEqual([2, 2]);
  expect(verifyReplay(rules, sim.replay())).toMatchObject({ ok: true });
});

test("eight wrong letters end the match, and earn nothing", async () => {
  const { sim, match, guess, rewards } = await noon();
  for (const letter of "ABCDEFGH") await guess(letter);
  await sim.run(1000);
  expect(match.result?.reason).toContain("The word was NOON");
  expect(rewards.size).toBe(0);
});
