// How a result changes its players' ratings.
import { ordinal, rate, rating } from "openskill";

export interface Rating {
  /** The estimate of skill that queues match on. */
  readonly mu: number;
  /** Its uncertainty. */
  readonly sigma: number;
}

export interface Finisher {
  /** Null for a bot. */
  readonly player: string | null;
  readonly team: string | null;
  readonly rank: number;
  readonly left: boolean;
}

export const NEW_RATING: Rating = /* @__PURE__ */ rating();

/** What a leaderboard shows: three deviations under the estimate, so that one lucky match cannot top it. */
export function shownRating(value: Rating): number {
  return Math.round(ordinal(value) * 100) / 100 + 0;
}

/** Groups finishers into the sides that are rated. A team is one side, and a player who left is a side of their own. */
function sidesOf(finishers: readonly Finisher[]): Finisher[][] {
  const sides = new Map<string | number, Finisher[]>();
  const seen = new Set<string>();
  // A player who left and came back appears twice. Only the entry in which they stayed is counted.
  for (const [index, finisher] of finishers.toSorted((a, b) => Number(a.left) - Number(b.left)).entries()) {
    if (finisher.player !== null && seen.has(finisher.player)) continue;
    if (finisher.player !== null) seen.add(finisher.player);
    const key = finisher.team === null || finisher.left ? index : finisher.team;
    sides.set(key, [...(sides.get(key) ?? []), finisher]);
  }
  return [...sides.values()];
}

const rankOf = (side: readonly Finisher[]): number => Math.min(...side.map(({ rank }) => rank));

/** The players on the sides that came first. A draw between all sides has no winners. */
export function winnersOf(finishers: readonly Finisher[]): (string | null)[] {
  const sides = sidesOf(finishers);
  const first = sides.filter((side) => rankOf(side) === 1);
  return first.length === sides.length ? [] : first.flat().map(({ player }) => player);
}

/**
 * The new rating of each person. A bot counts as a newcomer. Nothing changes unless people were on two different sides,
 * so beating bots earns nothing.
 */
export function rateMatch(finishers: readonly Finisher[], ratingOf: (player: string) => Rating): Map<string, Rating> {
  const teams = sidesOf(finishers);
  const people = teams.flat().filter(({ player }) => player !== null);
  const opposed = new Set(people.map((person) => person.team ?? person)).size > 1;
  if (!opposed) return new Map();

  const rated = rate(
    teams.map((team) => team.map(({ player }) => (player === null ? NEW_RATING : ratingOf(player)))),
    { rank: teams.map(rankOf) },
  );
  return new Map(
    teams.flatMap((team, side) =>
      team.flatMap(({ player }, at) => (player === null ? [] : [[player, rated[side]![at]!]])),
    ),
  );
}
