import * as fc from "fast-check";
import { ordinal, rate } from "openskill";
import { expect, test } from "vitest";
import { NEW_RATING, rateMatch, shownRating, winnersOf } from "../../src/matchmaking/ledger/ratings.ts";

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

const anyRating = fc.record({
  mu: fc.double({ min: -10, max: 60, noNaN: true }),
  sigma: fc.double({ min: 0.5, max: 25 / 3, noNaN: true }),
});

/** A report as a match makes it: any teams or none, bots, ties, and leavers after all who stayed. */
const anyMatch = fc
  .record({
    teamCount: fc.constantFrom(0, 2, 2, 3, 4),
    seats: fc.array(
      fc.record({
        team: fc.nat(11),
        rank: fc.integer({ min: 1, max: 4 }),
        kind: fc.constantFrom("stays", "stays", "leaves", "bot"),
        rating: anyRating,
      }),
      { minLength: 2, maxLength: 12 },
    ),
  })
  .map(({ teamCount, seats }) => ({
    ratingOf: (player: string) => seats[Number(player)]!.rating,
    finishers: seats.map(({ team, rank, kind }, index) =>
      one(
        kind === "bot" ? null : String(index),
        teamCount ? `team ${team % teamCount}` : null,
        kind === "leaves" ? 5 + index : rank,
        kind === "leaves",
      ),
    ),
  }));

type Finisher = ReturnType<typeof one>;
const isAlly = (a: Finisher, b: Finisher) => a === b || (a.team !== null && a.team === b.team);
const placeOf = (finishers: Finisher[], who: Finisher) =>
  Math.min(...finishers.filter((other) => isAlly(who, other)).map(({ rank }) => rank));

/** Whether they left, or their side is behind another and ahead of no person who stayed. */
function hasLost(finishers: Finisher[], who: Finisher) {
  const gapTo = (other: Finisher) => placeOf(finishers, other) - placeOf(finishers, who);
  const beatSomebody = finishers.some((other) => other.player !== null && !other.left && gapTo(other) > 0);
  return who.left || (finishers.some((other) => gapTo(other) < 0) && !beatSomebody);
}

test("a loss never raises a rating, as shown or as estimated, for any teams, bots and leavers", async () => {
  let losses = 0;
  const property = fc.property(anyMatch, ({ finishers, ratingOf }) => {
    const after = rateMatch(finishers, ratingOf);
    for (const loser of finishers.filter((who) => after.has(who.player!) && hasLost(finishers, who))) {
      const [was, is] = [ratingOf(loser.player!), after.get(loser.player!)!];
      expect(is.mu).toBeLessThanOrEqual(was.mu);
      expect(shownRating(is)).toBeLessThanOrEqual(shownRating(was));
      losses++;
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 2_000 });
  expect(losses).toBeGreaterThan(2_000);
});

test("a leaver loses at least as much as an equal who stayed: a teammate, or without teams the last", async () => {
  let pairs = 0;
  const property = fc.property(anyMatch, anyRating, ({ finishers, ratingOf }, shared) => {
    const leaver = finishers.find(({ left }) => left);
    const stayer = finishers
      .toSorted((a, b) => a.rank - b.rank)
      .findLast(({ player, left, team }) => player !== null && !left && team === leaver?.team);
    if (!leaver || !stayer) return;
    const after = rateMatch(finishers, (player) =>
      player === leaver.player || player === stayer.player ? shared : ratingOf(player),
    );
    if (after.size === 0) return;
    const [gone, stayed] = [after.get(leaver.player!)!, after.get(stayer.player!)!];
    expect(gone.mu).toBeLessThanOrEqual(stayed.mu + 1e-6);
    expect(ordinal(gone)).toBeLessThanOrEqual(ordinal(stayed) + 1e-6);
    pairs++;
  });
  await fc.assert(property, { seed: 2, numRuns: 2_000 });
  expect(pairs).toBeGreaterThan(500);
});

test("a teammate's leaving changes nothing for those who stay", () => {
  const others = [one("a", "red", 2), one("c", "blue", 1), one("d", "blue", 1)];
  expect(rateMatch([...others, one("b", "red", 3, true)], fresh)).toEqual(
    rateMatch([...others, one("b", "red", 2)], fresh),
  );
});

test("a party's members are rated against strangers, and not against each other", () => {
  const [ada, bo, stranger] = [one("ada", null, 2), one("bo", null, 3), one("stranger", null, 1)];
  const after = rateMatch([stranger, ada, bo], fresh, [["ada", "bo"]]);
  const alone = rateMatch([stranger, ada], fresh).get("ada");
  expect([after.get("ada"), after.get("bo")]).toEqual([alone, alone]);
  expect(after.get("stranger")!.mu).toBeGreaterThan(25);
  expect(rateMatch([ada, bo, one(null, null, 4)], fresh, [["ada", "bo"]]).size).toBe(0);
});

test("a party's member who loses to a friend gains nothing from tying with a stranger", () => {
  const finishers = [one("winner", null, 1), one("friend", null, 2), one("stranger", null, 2)];
  const after = rateMatch(finishers, fresh, [["winner", "friend"]]);
  expect(shownRating(after.get("friend")!)).toBeLessThanOrEqual(shownRating(NEW_RATING));
});

test("a player wins against a leaver whom the rules ranked first", () => {
  expect(winnersOf([one("a", null, 2), one("b", null, 3, true)])).toEqual(["a"]);
});
