import type { Match } from "edgetick/client";
import { useEvent, useJoin, useRoster, useStatus, useWorld } from "edgetick/react";
import { type ReactNode, StrictMode, useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { messageOf } from "../common/dom.ts";
import { enter } from "../common/enter.ts";
import { mountShell } from "../common/shell.ts";
import { type Cards, game } from "./game.ts";
import { type News, addNews } from "./news.ts";
import { Table, scoreOf, selectTable } from "./view.tsx";

function App(): ReactNode {
  // One seat, however often StrictMode mounts this. `enter` joins as the URL says, and shows the wait or the failure.
  const { match } = useJoin((signal) => enter(game, { signal }));
  return match && <Game match={match} />;
}

function Game({ match }: { match: Match<Cards> }): ReactNode {
  const status = useStatus(match);
  const roster = useRoster(match);
  const table = useWorld(match, selectTable);
  const [news, setNews] = useState<readonly News[]>([]);
  const [refusal, setRefusal] = useState("");
  // After a queen it can be the same player's turn again, so a move that is on its way must block the next.
  const [isMoving, setMoving] = useState(false);

  useEvent(match, "played", (played) => setNews(addNews(match.roster, played)));
  useEvent(match, "drew", (drew) => setNews(addNews(match.roster, drew)));
  useEvent(match, "skipped", (skipped) => setNews(addNews(match.roster, skipped)));
  // The top bar, the waiting room and the result are the ones that all the examples share.
  useEffect(() => mountShell(game, match, { scoreOf: (seat) => scoreOf(match.confirmed, seat) }), [match]);

  function report(move: Promise<void>): void {
    setRefusal("");
    setMoving(true);
    void move.catch((error: unknown) => setRefusal(messageOf(error))).then(() => setMoving(false));
  }

  if (table.hands.length === 0) return null;
  return (
    <Table
      table={table}
      roster={roster}
      seat={match.seat}
      news={news}
      refusal={refusal}
      countdown={status === "playing" && <Countdown key={table.deadline} match={match} deadline={table.deadline} />}
      moves={
        status === "playing" && table.turn === match.seat && !isMoving
          ? {
              play: (card, suit) => report(match.command("play", { card, suit })),
              draw: () => report(match.command("draw")),
            }
          : undefined
      }
    />
  );
}

/** The server sends a deadline once and goes to sleep. `match.time` runs on, on the same clock. */
function Countdown({ match, deadline }: { match: Match<Cards>; deadline: number }): ReactNode {
  const [time, setTime] = useState(match.time);
  useEffect(() => {
    const timer = setInterval(() => setTime(match.time), 200);
    return () => clearInterval(timer);
  }, [match]);
  const seconds = Math.max(0, deadline - time);
  return (
    <span className={seconds < 5 ? "countdown urgent" : "countdown"} role="timer">
      <progress value={seconds} max={match.options.turnSeconds} />
      {Math.min(match.options.turnSeconds, Math.ceil(seconds))} s
    </span>
  );
}

createRoot(document.querySelector("main")!).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
