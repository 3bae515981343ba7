// Crazy eights. Follow the suit or the rank, or draw a card; the first to empty their hand wins.
import { defineGame, t } from "edgetick";

export const SUITS = ["spades", "hearts", "clubs", "diamonds"] as const;
export const RANKS = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"] as const;
export const DECK_SIZE = SUITS.length * RANKS.length;
export type Suit = (typeof SUITS)[number];

// A card is a plain number, not an entity. Entities have ids, which every player sees and which count up in the order
// of spawning, so a deck of entities would give its order away.
export const card = t.int(0, DECK_SIZE - 1);
const cardCount = t.int(0, DECK_SIZE);
const suit = t.enum(SUITS);

export const game = defineGame({
  name: "cards",
  // Nothing ticks: commands and timers drive the match, and it sleeps between them.
  mode: "turns",
  seats: { min: 2, max: 4, dropIn: false },
  start: "host",
  options: { turnSeconds: t.int(5, 86_400).default(20) },
  state: {
    turn: t.seat(),
    /** When the turn runs out, on the clock of `ctx.time` and `match.time`. */
    deadline: t.float(),
    /** Holds a bot back for a moment, so that people can follow its moves. */
    pondering: t.bool(),
    top: card,
    /** The suit to follow, which after an eight is the one that its player named. */
    suit,
    deckCount: cardCount,
    // The others are sent how many cards a hand has, and nothing else about it.
    hands: t.table({ cards: t.list(card, DECK_SIZE).ownerOnly(), count: cardCount }),
  },
  commands: { play: { card, suit: t.optional(suit) }, draw: {} },
  events: {
    played: { seat: t.seat(), card, suit },
    drew: { seat: t.seat(), count: cardCount, why: t.enum(["chose", "timeout", "penalty"]) },
    skipped: { seat: t.seat() },
  },
  timers: { timeout: {}, pondered: {} },
});

export type Cards = typeof game;

export function suitOf(card: number): Suit {
  return SUITS[Math.floor(card / RANKS.length)]!;
}

export function rankOf(card: number): (typeof RANKS)[number] {
  return RANKS[card % RANKS.length]!;
}

/** The page uses this to light up cards, and the rules use it to refuse them. */
export function fits(card: number, pile: { readonly top: number; readonly suit: Suit }): boolean {
  return rankOf(card) === "8" || suitOf(card) === pile.suit || rankOf(card) === rankOf(pile.top);
}
