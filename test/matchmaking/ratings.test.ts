import { rate } from "openskill";
import { expect, test } from "vitest";
import { NEW_RATING, rateMatch, winnersOf } from "../../src/matchmaking/ledger/ratings.ts";

const one = (player: string | null, team: string | null, rank: number, left = false) => ({ player, team, rank, left });
const fresh = () => NEW_RATING;

test("a team is rated as one, by openskill", () => {
  const strong = { mu: 31, sigma: 2 };
  const after = rateMatch(
    [one("c", "blue", 2), one("a", "red", 1), one("d", "blue", 2), one("b", "red", 1)],
    (player) => (player === "d" ? strong : NEW_RATING),
  );
  const expected = rate([
    [NEW_RATING, NEW_RATING],
    [NEW_RATING, strong],
  ]).flat();
  ["a", "b", "c", "d"].forEach((player, index) => expect(after.get(player)!.mu).toBeCloseTo(expected[index]!.mu, 9));
});

test("a team wins as one, without those who left it, and nobody wins a draw", () => {
  const finishers = [one("a", "red", 1), one("b", "red", 2), one("c", "blue", 2), one("gone", "red", 4, true)];
  expect(winnersOf(finishers)).toEqual(["a", "b"]);
  expect(winnersOf([one("a", null, 1), one("b", null, 1)])).toEqual([]);
});

test("with no teams, each player is rated by their own rank", () => {
  const after = rateMatch([one("third", null, 3), one("first", null, 1), one("second", null, 2)], fresh);
  expect([...after].sort((a, b) => b[1].mu - a[1].mu).map(([player]) => player)).toEqual(["first", "second", "third"]);
});

test("someone who leaves a winning team loses", () => {
  const after = rateMatch([one("stayed", "red", 1), one("rival", "blue", 2), one("left", "red", 3, true)], fresh);
  expect(after.get("stayed")!.mu).toBeGreaterThan(25);
  expect(after.get("left")!.mu).toBeLessThan(25);
});

test("beating bots earns nothing", () => {
  expect(rateMatch([one("a", "red", 1), one("b", "red", 1), one(null, "blue", 2)], fresh).size).toBe(0);
  expect(rateMatch([one("a", null, 1), one(null, null, 2)], fresh).size).toBe(0);
});
