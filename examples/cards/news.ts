// The last few moves, in words.
import type { RosterEntry } from "edgetick";
import { type Suit, rankOf, suitOf } from "./game.ts";

const KEPT_LINES = 3;

export interface News {
  readonly key: number;
  readonly name: string;
  readonly text: string;
}

/** The payload of a `played`, `drew` or `skipped` event. */
type Move = { seat: number } & ({ card: number; suit: Suit } | { count: number; why: string } | {});

function describe(move: Move): string {
  if ("card" in move) {
    const { card, suit } = move;
    return rankOf(card) === "8" ? `played an 8 and named ${suit}` : `played the ${rankOf(card)} of ${suitOf(card)}`;
  }
  if (!("why" in move)) return "was skipped";
  if (move.why === "timeout") return "ran out of time, and drew a card";
  return move.why === "penalty" ? `had to draw ${move.count}` : "drew a card";
}

/** Returns the update, in the form that a React state setter takes. */
export function addNews(roster: readonly RosterEntry[], move: Move): (news: readonly News[]) => News[] {
  const name = roster.find(({ seat }) => seat === move.seat)?.name ?? "Someone";
  return (news) => [...news, { key: (news.at(-1)?.key ?? 0) + 1, name, text: describe(move) }].slice(-KEPT_LINES);
}
