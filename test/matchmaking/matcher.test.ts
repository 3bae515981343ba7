import * as fc from "fast-check";
import { expect, test } from "vitest";
import { matchTickets } from "../../src/matchmaking/matcher/matcher.ts";
import { balance, peopleIn } from "../../src/matchmaking/matcher/teams.ts";

const RULES = {
  sideCount: 2,
  sideSize: 1,
  minPeople: 2,
  maxUnopposed: 0,
  skillWindow: 3,
  skillWindowPerSecond: 0.5,
  startShortAfterMs: Infinity,
};
const ticket = (skill: number, size = 1, sinceMs = 0) => ({ skill, size, sinceMs });
const total = (side: { skill: number; size: number }[]) => side.reduce((sum, { skill, size }) => sum + skill * size, 0);

test("the skill window widens with waiting", () => {
  const tickets = [ticket(20), ticket(30)];
  expect(matchTickets(tickets, [], RULES, 13_999)).toEqual([]);
  expect(matchTickets(tickets, [], RULES, 14_000)).toHaveLength(1);
});

test("whoever has waited longest gets the nearest in skill", () => {
  const [oldest, near, far] = [ticket(25, 1, 0), ticket(24, 1, 900), ticket(27, 1, 500)];
  const [group] = matchTickets([far, near, oldest], [], RULES, 1000);
  expect(new Set(group!.sides.flat())).toEqual(new Set([oldest, near]));
});

test("parties of three and two are not squeezed into four seats", () => {
  const rules = { ...RULES, sideCount: 1, sideSize: 4 };
  const [three, two, one] = [ticket(25, 3), ticket(25, 2), ticket(25, 1)];
  expect(matchTickets([three, two], [], rules, 60_000)).toEqual([]);
  expect(matchTickets([three, two, one], [], rules, 0)).toEqual([{ sides: [[three, one]], opening: null }]);
});

test("a lone player between two pairs does not keep them apart", () => {
  const [left, lone, right] = [ticket(24, 2), ticket(25), ticket(26, 2)];
  const groups = matchTickets([left, lone, right], [], { ...RULES, sideCount: 1, sideSize: 4 }, 0);
  expect(groups.map(({ sides }) => sides)).toEqual([[[left, right]]]);
});

test("teams are as even as whole parties allow", () => {
  const tickets = [ticket(30), ticket(29), ticket(21), ticket(20), ticket(25, 2)];
  const [group] = matchTickets(tickets, [], { ...RULES, sideSize: 3, skillWindow: 50 }, 0);
  expect(group!.sides.map(total).sort((a, b) => a - b)).toEqual([71, 79]);
});

test("teams too large to search in full are evened by exchanges", () => {
  const players = Array.from({ length: 32 }, (_, skill) => ticket(skill));
  const [low, high] = balance([players.slice(0, 16), players.slice(16)], 16);
  expect([low!.length, total(low!) - total(high!)]).toEqual([16, 0]);
});

test("an empty seat is filled before a new match is made, by someone whose window reaches it", () => {
  const opening = { code: "A", skill: 25, freeSeats: [0, 1] };
  const [fits, other, distant] = [ticket(24, 1, 0), ticket(25, 1, 10), ticket(40)];
  expect(matchTickets([other, fits, distant], [opening], RULES, 10)).toEqual([{ sides: [[], [fits]], opening }]);
  expect(matchTickets([distant], [opening], RULES, 10)).toEqual([]);
});

test("a match starts short only after its wait, and with enough people", () => {
  const rules = { ...RULES, sideSize: 4, startShortAfterMs: 5000 };
  expect(matchTickets([ticket(25), ticket(25)], [], rules, 4999)).toEqual([]);
  expect(matchTickets([ticket(25)], [], rules, 5000)).toEqual([]);
  expect(matchTickets([ticket(25), ticket(25)], [], rules, 5000)[0]!.sides.map(peopleIn)).toEqual([1, 1]);
});

test("a party does not start short with nobody against it, unless bots will be", () => {
  const rules = { ...RULES, sideSize: 4, startShortAfterMs: 0 };
  expect(matchTickets([ticket(25, 2)], [], rules, 0)).toEqual([]);
  expect(matchTickets([ticket(25, 2)], [], { ...rules, maxUnopposed: 3 }, 0)).toHaveLength(1);
});

/** Whether some of these parties fill the sides exactly, by trying everything. */
function canFill(sizes: number[], rooms: number[]): boolean {
  if (rooms.every((room) => room === 0)) return true;
  const [size, ...rest] = sizes;
  if (size === undefined) return false;
  return (
    rooms.some((room, side) => room >= size && canFill(rest, rooms.with(side, room - size))) || canFill(rest, rooms)
  );
}

test("a pass fills every seat it uses, uses no ticket twice, and leaves no match unmade", async () => {
  const parties = fc.array(fc.tuple(fc.integer({ min: 0, max: 50 }), fc.nat(3), fc.nat(5)), { maxLength: 8 });
  const open = fc.array(fc.tuple(fc.nat(60), fc.nat(2)), { maxLength: 3 });
  await fc.assert(
    fc.property(
      parties,
      open,
      fc.integer({ min: 1, max: 3 }),
      fc.integer({ min: 1, max: 4 }),
      (drawn, gaps, sideCount, sideSize) => {
        const tickets = drawn.map(([skill, extra, since]) => ticket(skill, 1 + (extra % sideSize), since));
        const openings = gaps.map(([skill, free]) => ({ code: "A", skill, freeSeats: Array(sideCount).fill(free) }));
        const groups = matchTickets(tickets, openings, { ...RULES, sideCount, sideSize, skillWindow: Infinity }, 10);
        const used = groups.flatMap(({ sides }) => sides.flat());
        expect(new Set(used).size).toBe(used.length);
        for (const { sides, opening } of groups) {
          if (opening) expect(Math.max(...sides.map(peopleIn))).toBeLessThanOrEqual(opening.freeSeats[0]!);
          else expect(sides.map(peopleIn)).toEqual(Array(sideCount).fill(sideSize));
        }
        const left = tickets.filter((one) => !used.includes(one)).map(({ size }) => size);
        expect(canFill(left, Array(sideCount).fill(sideSize))).toBe(false);
      },
    ),
    { seed: 1, numRuns: 1000 },
  );
});

test("tickets choose in order of wait, then of skill, and equal ones in the order given", async () => {
  const key = fc.oneof(fc.integer({ min: -3, max: 3 }), fc.double({ min: -1e13, max: 1e13, noNaN: true }));
  await fc.assert(
    fc.property(fc.array(fc.tuple(key, key), { maxLength: 40 }), (keys) => {
      const tickets = keys.map(([skill, sinceMs], index) => ({ ...ticket(skill, 1, sinceMs), index }));
      const soloMatches = matchTickets(tickets, [], { ...RULES, sideCount: 1 }, 0);
      expect(soloMatches.flatMap(({ sides }) => sides.flat())).toEqual(
        tickets.toSorted((a, b) => a.sinceMs - b.sinceMs || a.skill - b.skill || a.index - b.index),
      );
    }),
    { seed: 1, numRuns: 300 },
  );
});
