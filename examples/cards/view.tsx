// Drawing only. The same components show a live match and a replay, in which every hand is open.
import type { ConfirmedWorld, RosterEntry } from "edgetick";
import { type ReactNode, useState } from "react";
import { type Cards, SUITS, type Suit, fits, rankOf, suitOf } from "./game.ts";
import type { News } from "./news.ts";

/** U+FE0E asks for the plain glyph, which takes the card's colour, and not the emoji. */
const SIGNS = { spades: "♠\uFE0E", hearts: "♥\uFE0E", clubs: "♣\uFE0E", diamonds: "♦\uFE0E" };
const POWERS: Record<string, string> = { "2": "draw two", "8": "wild", Q: "skip" };

interface Hand {
  readonly owner: number | null;
  readonly count: number;
  /** Only its owner is sent this. */
  readonly cards?: readonly number[];
}

export interface TableState extends Pick<ConfirmedWorld<Cards>, "turn" | "deadline" | "top" | "suit" | "deckCount"> {
  readonly hands: readonly Hand[];
}

export function selectTable({ turn, deadline, top, suit, deckCount, hands }: ConfirmedWorld<Cards>): TableState {
  return { turn, deadline, top, suit, deckCount, hands: [...hands] };
}

/** A seat's line in the result. */
export function scoreOf({ hands }: ConfirmedWorld<Cards>, seat: number): string | undefined {
  const count = hands.of(seat)?.count;
  return count ? `${count} ${count === 1 ? "card" : "cards"}` : undefined;
}

interface Moves {
  readonly play: (card: number, suit: Suit | null) => void;
  readonly draw: () => void;
}

interface TableProps {
  readonly table: TableState;
  readonly roster: readonly RosterEntry[];
  /** -1 for someone who only watches. */
  readonly seat: number;
  readonly news: readonly News[];
  readonly refusal?: string;
  readonly countdown?: ReactNode;
  /** Given while it is this player's turn. */
  readonly moves?: Moves;
}

export function Table({ table, roster, seat, news, refusal, countdown, moves }: TableProps): ReactNode {
  const place = Math.max(
    0,
    table.hands.findIndex((hand) => hand.owner === seat),
  );
  // Play goes round from the near side of the table.
  const [near, ...others] = [...table.hands.slice(place), ...table.hands.slice(0, place)];
  const mustDraw = moves && !near?.cards?.some((card) => fits(card, table));

  function plate({ owner, count }: Hand): ReactNode {
    const player = roster.find((one) => one.seat === owner);
    return (
      <header className={owner === table.turn ? "plate active" : "plate"}>
        <bdi>{owner === seat && moves ? "Your turn" : player?.name}</bdi>
        <span className="muted">
          {count === 1 ? "last card!" : `${count} cards`}
          {player && !player.bot && !player.connected && " · away"}
        </span>
        {owner === table.turn && countdown}
      </header>
    );
  }

  return (
    <div className="table">
      <div className="others">
        {others.map((hand) => (
          <section key={hand.owner}>
            {plate(hand)}
            <Fan hand={hand} />
          </section>
        ))}
      </div>

      <div className="middle">
        <div className="piles">
          {/* A button that is `disabled` would lose the keyboard's focus on every turn. */}
          <button
            className={`card back deck ${mustDraw ? "playable" : ""}`}
            aria-disabled={!moves}
            onClick={moves?.draw}
          >
            <b>Draw</b>
            {table.deckCount} left
          </button>
          <div className="pile">
            <Card key={table.top} card={table.top} />
            <span className={`follow ${table.suit}`} role="img" aria-label={`Follow ${table.suit}`}>
              {SIGNS[table.suit]}
            </span>
          </div>
        </div>
        <ol className="news" aria-live="polite">
          {news.length === 0 && <li>Follow the suit or the rank, or draw. First to play every card wins.</li>}
          {news.map(({ key, name, text }) => (
            <li key={key}>
              <bdi>{name}</bdi> {text}
            </li>
          ))}
          {refusal && <li className="problem">{refusal}</li>}
        </ol>
      </div>

      {near && (
        <section className="near">
          {near.cards && near.owner === seat ? (
            <OwnHand cards={near.cards} table={table} moves={moves} />
          ) : (
            <Fan hand={near} />
          )}
          {plate(near)}
        </section>
      )}
    </div>
  );
}

function Fan({ hand: { cards, count } }: { hand: Hand }): ReactNode {
  return (
    <div className={cards ? "fan" : "fan face-down"}>
      {cards?.map((card) => <Card key={card} card={card} />) ??
        Array.from({ length: count }, (_, index) => <div key={index} className="card back" />)}
    </div>
  );
}

function OwnHand({ cards, table, moves }: { cards: readonly number[]; table: TableState; moves?: Moves }): ReactNode {
  // An eight waits here while its player names a suit. The deadline ties it to this turn.
  const [wild, setWild] = useState<{ card: number; deadline: number } | null>(null);

  function choose(card: number): void {
    if (rankOf(card) === "8") setWild({ card, deadline: table.deadline });
    else moves?.play(card, null);
  }

  return (
    <>
      {moves && wild?.deadline === table.deadline && (
        <div className="suits" role="group" aria-label="Name a suit">
          Name a suit
          {SUITS.map((suit) => (
            <button key={suit} className={suit} aria-label={suit} onClick={() => moves.play(wild.card, suit)}>
              {SIGNS[suit]}
            </button>
          ))}
        </div>
      )}
      <div className={moves ? "fan own choosing" : "fan own"}>
        {cards.map((card) => (
          <Card key={card} card={card} onPlay={moves && fits(card, table) ? () => choose(card) : undefined} />
        ))}
      </div>
    </>
  );
}

function Card({ card, onPlay }: { card: number; onPlay?: () => void }): ReactNode {
  const [rank, suit] = [rankOf(card), suitOf(card)];
  return (
    <button
      className={`card ${suit} ${onPlay ? "playable" : ""}`}
      aria-label={`${rank} of ${suit}`}
      disabled={!onPlay}
      onClick={onPlay}
    >
      <span className="corner">
        {rank}
        <br />
        {SIGNS[suit]}
      </span>
      <span className="pip">{SIGNS[suit]}</span>
      <small>{POWERS[rank]}</small>
    </button>
  );
}
