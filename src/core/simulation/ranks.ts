import { fail } from "../errors.ts";
import type { Ending, Result, RosterEntry } from "../game/context.ts";

export const MAX_REASON_LENGTH = 500;

/** The result of `ctx.end`. Tied players share a rank, and the next ranks are skipped: 1, 1, 3. */
export function resultOf(roster: readonly RosterEntry[], teams: readonly string[], ending: Ending): Result {
  const { winner = null, ranks, reason = "" } = ending;
  for (const key in ending) {
    if (!["winner", "ranks", "reason"].includes(key))
      fail("bad_value", `ctx.end takes winner, ranks and reason, not "${key}".`);
  }
  if (typeof winner === "string" && !teams.includes(winner)) fail("bad_value", `The winner "${winner}" is not a team.`);
  const placeOf = ({ seat, team }: RosterEntry): number => {
    if (!ranks) return winner === null || winner === seat || winner === team ? 0 : 1;
    const place = ranks[seat] ?? Infinity;
    return typeof place === "number" && !Number.isNaN(place)
      ? place
      : fail("bad_value", `The rank of seat ${seat} is ${place}.`);
  };
  const places = roster.map(placeOf);
  const ranked = roster.map(({ seat, name, team, bot }, index) => {
    const ahead = places.filter((place) => place < places[index]!).length;
    return { seat, name, team, bot, rank: ahead + 1 };
  });
  return {
    outcome: "finished",
    reason: String(reason).slice(0, MAX_REASON_LENGTH),
    ranks: ranked.sort((a, b) => a.rank - b.rank || a.seat - b.seat),
  };
}
