// What the screen and the phones have in common.
import type { ConfirmedWorld, ViewEntity } from "edgetick";
import type { Match, Player } from "edgetick/client";
import { useRoster, useWorld } from "edgetick/react";
import { type ReactNode, useEffect, useState } from "react";
import type { Mood } from "./avatar.tsx";
import type { Quiz } from "./game.ts";

export const LETTERS = ["A", "B", "C", "D"];

export interface ViewProps {
  readonly match: Match<Quiz>;
  /** Shows the reason if the request is refused. */
  readonly report: (request: Promise<void>) => void;
  readonly onRematch: () => void;
}

export type Contestant = Player & Omit<ViewEntity<Quiz, "players">, "key"> & { readonly rank: number };

/** The world, and its players with their names, best first. */
export function useQuiz(match: Match<Quiz>): { world: ConfirmedWorld<Quiz>; players: Contestant[] } {
  const world = useWorld(match, (all) => all);
  const players = useRoster(match).flatMap((player) => {
    const entity = world.players.of(player.seat);
    if (!entity) return [];
    return { ...player, ...entity, rank: 1 + [...world.players].filter(({ score }) => score > entity.score).length };
  });
  return { world, players: players.sort((a, b) => a.rank - b.rank) };
}

export function moodOf({ revealed }: Contestant): Mood {
  return !revealed ? "calm" : revealed.points > 0 ? "happy" : "sad";
}

export function roundLabel({ round, rounds, question }: ConfirmedWorld<Quiz>): string {
  return `${round} of ${rounds} · ${round === rounds ? "double points!" : question.topic}`;
}

export function Coins({ count }: { count: number | string }): ReactNode {
  return <span className="coins">{count}</span>;
}

/** The server sends a deadline once. `match.time` runs on, on the same clock. */
export function Countdown({ match, world }: { match: Match<Quiz>; world: ConfirmedWorld<Quiz> }): ReactNode {
  const [, setTime] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTime(match.time), 100);
    return () => clearInterval(timer);
  }, [match]);
  const share = world.right === null ? Math.max(0, world.deadline - match.time) / match.options.answerSeconds : 0;
  return (
    <div className="countdown" role="timer" aria-label="Time left">
      <div className={share < 0.3 ? "urgent" : ""} style={{ scale: `${Math.min(1, share)} 1` }} />
    </div>
  );
}
