// The result of a match, as its own page and its replay show it.
import type { Definition, Result } from "edgetick";
import type { Player } from "edgetick/client";
import { type Child, dialog, element, row } from "./dom.ts";
import { makeClient } from "./player.ts";
import { personRow } from "./room.ts";

/** A result is stored a moment after its players hear of it, so the history is asked again after each of these waits. */
const RATING_WAITS_MS = [0, 1000, 3000];

export interface ResultDetails {
  /** This page's seat, or -1. */
  readonly seat: number;
  /** Who is still here. A replay has no such thing. */
  readonly roster?: readonly Player[];
  /** A seat's score in words, such as "3 kills". */
  readonly scoreOf?: ((seat: number) => string | undefined) | undefined;
  readonly rating?: string | undefined;
}

function headline({ outcome, ranks }: Result, seat: number): string {
  const winners = ranks.filter(({ rank }) => rank === 1);
  if (outcome !== "finished" || winners.length === 0) return "The match is over";
  if (ranks.length > 1 && winners.length === ranks.length) return "A draw";
  if (winners.some((winner) => winner.seat === seat)) return "You win!";
  const names = [...new Set(winners.map(({ team, name }) => (team ? `Team ${team}` : name)))];
  if (names.length > 2) return `${names.length} players share the win`;
  return `${names.join(" and ")} ${names.length > 1 ? "win" : "wins"}`;
}

export function resultDialog(result: Result, details: ResultDetails, ...ways: Child[]): HTMLElement {
  const { seat, roster, scoreOf, rating } = details;
  const people = result.ranks.map((entry) => {
    const player = roster?.find((one) => one.seat === entry.seat);
    const presence = entry.bot ? "bot" : player?.rematch ? "wants a rematch" : roster && !player?.connected && "left";
    const item = personRow(entry, entry.seat === seat, [presence, scoreOf?.(entry.seat)]);
    item.prepend(element("b", {}, `${entry.rank}.`));
    return item;
  });
  return dialog(
    headline(result, seat),
    element("p", { className: "muted" }, [result.reason, rating].filter(Boolean).join(" ")),
    element("ol", { className: "people" }, ...people),
    row(...ways),
  );
}

export function signed(change: number): string {
  return `${change < 0 ? "−" : "+"}${Math.abs(change).toFixed(1)}`;
}

/** What an ended match did to this player's rating, in words. It is undefined if the match was not rated. */
export async function describeRating(game: Definition, code: string): Promise<string | undefined> {
  const client = makeClient();
  for (const waitMs of RATING_WAITS_MS) {
    await new Promise((resolve) => setTimeout(resolve, waitMs));
    const { items, standing } = await client.history(game, { limit: 1 });
    if (items[0]?.code !== code) continue;
    const { ratingChange } = items[0];
    if (ratingChange === null || !standing) break;
    return `Your rating is ${standing.rating.toFixed(1)} (${signed(ratingChange)}).`;
  }
  return undefined;
}
