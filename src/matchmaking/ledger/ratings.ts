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

/** Rating takes time that grows with the square of the sides, so a larger match is not rated again for each leaver. */
const MAX_SIDES_RATED_AGAIN = 128;

export const NEW_RATING: Rating = /* @__PURE__ */ rating();

/** What a leaderboard shows: three deviations under the estimate, so that one lucky match cannot top it. */
export function shownRating(value: Rating): number {
  return Math.round(ordinal(value) * 100) / 100 + 0;
}

/** A team, or one player of a game without teams. Those who stayed come first, and then the leavers by rank. */
type Side = readonly Finisher[];
type RatingOf = (player: string) => Rating;

function sidesOf(finishers: readonly Finisher[]): Side[] {
  const sides = new Map<string | number, Finisher[]>();
  const seen = new Set<string>();
  const inOrder = finishers.toSorted((a, b) => Number(a.left) - Number(b.left) || a.rank - b.rank);
  // A player who left and came back appears twice. Only the entry in which they stayed is counted.
  for (const [index, finisher] of inOrder.entries()) {
    if (finisher.player !== null && seen.has(finisher.player)) continue;
    if (finisher.player !== null) seen.add(finisher.player);
    const key = finisher.team ?? index;
    sides.set(key, [...(sides.get(key) ?? []), finisher]);
  }
  return [...sides.values()];
}

const rankOf = (side: Side): number => side[0]!.rank;
const stayersOf = (side: Side): Side => side.filter(({ left }) => !left);
const hasPerson = (side: Side): boolean => side.some(({ player }) => player !== null);

/** The players who stayed on the sides that came first. A draw between all sides has no winners. */
export function winnersOf(finishers: readonly Finisher[]): (string | null)[] {
  const sides = sidesOf(finishers);
  // The best rank is not always 1, since the rules may have given that to a player who was leaving.
  const bestRank = Math.min(...sides.map(rankOf));
  const first = sides.filter((side) => rankOf(side) === bestRank);
  return first.length === sides.length ? [] : first.flatMap(stayersOf).map(({ player }) => player);
}

/** Lowers a rating until neither its estimate nor what it shows is above the ceiling's. */
function capped(value: Rating, ceiling: Rating): Rating {
  const excess = Math.max(value.mu - ceiling.mu, ordinal(value) - ordinal(ceiling));
  // The margin keeps floating-point error from leaving it a hair above.
  return excess > 0 ? { mu: value.mu - excess - 1e-9, sigma: value.sigma } : value;
}

/** The worst rank of a side on which a person stayed. */
const lastRankOf = (sides: readonly Side[]): number =>
  Math.max(...sides.filter((side) => hasPerson(stayersOf(side))).map(rankOf));

/** A side has lost if it is behind another, and ahead of no person who stayed. */
function losersAmong(sides: readonly Side[]): Side[] {
  const bestRank = Math.min(...sides.map(rankOf));
  const lastRank = lastRankOf(sides);
  return sides.filter((side) => rankOf(side) > bestRank && rankOf(side) >= lastRank);
}

/** Rates every person on these sides. Nothing changes unless two sides have people, so beating bots earns nothing. */
function rateSides(sides: readonly Side[], ratingOf: RatingOf): Map<string, Rating> {
  const after = new Map<string, Rating>();
  if (sides.filter(hasPerson).length < 2) return after;
  const before = ({ player }: Finisher): Rating => (player === null ? NEW_RATING : ratingOf(player));
  // A leaver counts towards a team's strength, unless a bot or a newcomer has taken the place.
  const teamSize = Math.max(1, ...sides.map((side) => stayersOf(side).length));
  const lineups = sides.map((side) => side.slice(0, teamSize).map(before));
  const ranks = sides.map(rankOf);
  const rated = rate(lineups, { rank: ranks });

  const losers = losersAmong(sides);

  /** A leaver gets the worst of these ratings: that for their own rank, and each that staying could have given. */
  function rateLeaver(leaver: Finisher, side: number, index: number): Rating {
    const rateAt = (slot: number, rank: number[]): Rating => {
      const withLeaver = lineups.with(side, lineups[side]!.with(slot, before(leaver)));
      return capped(rate(withLeaver, { rank })[side]![slot]!, before(leaver));
    };
    if (leaver.team !== null) {
      // One whose place was taken could have had any place in the team.
      const slots = index < teamSize ? [index] : [...lineups[side]!.keys()];
      const own = rateAt(slots.at(-1)!, ranks.with(side, leaver.rank));
      return slots.reduce((worst, slot) => capped(worst, rateAt(slot, ranks)), own);
    }
    // Without teams, staying means changing places with the last person who stayed.
    const last = sides.findLastIndex((other) => hasPerson(stayersOf(other)));
    if (last < 0 || sides.length > MAX_SIDES_RATED_AGAIN) return rated[side]![0]!;
    return capped(rated[side]![0]!, rateAt(0, ranks.with(side, lastRankOf(sides)).with(last, leaver.rank)));
  }

  sides.forEach((members, side) => {
    const hasLost = losers.includes(members);
    members.forEach((one, index) => {
      if (one.player === null) return;
      const next = one.left ? rateLeaver(one, side, index) : rated[side]![index]!;
      after.set(one.player, hasLost || one.left ? capped(next, before(one)) : next);
    });
  });
  return after;
}

/**
 * The new rating of each person. A bot counts as a newcomer. Losing or leaving never raises a rating. A member of one
 * of the `parties` is rated as if the other members had not played.
 */
export function rateMatch(
  finishers: readonly Finisher[],
  readRating: RatingOf,
  parties: readonly (readonly string[])[] = [],
): Map<string, Rating> {
  const known = new Map<string, Rating>();
  const ratingOf: RatingOf = (player) => known.get(player) ?? known.set(player, readRating(player)).get(player)!;
  const sides = sidesOf(finishers);
  const after = rateSides(sides, ratingOf);
  const losers = new Set(losersAmong(sides).flatMap((side) => side.map(({ player }) => player)));
  for (const party of parties) {
    for (const member of party) {
      const rivals = finishers.filter(({ player }) => player === member || player === null || !party.includes(player));
      const next = rateSides(sidesOf(rivals), ratingOf).get(member);
      // Without a friend who won, a shared last place would look like a draw.
      if (next) after.set(member, losers.has(member) ? capped(next, ratingOf(member)) : next);
      else after.delete(member);
    }
  }
  return after;
}
