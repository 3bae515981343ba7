// The shared screen: the QR code, each question and its reveal, and the podium.
import type { ConfirmedWorld, Result } from "edgetick";
import { useStatus } from "edgetick/react";
import type { ReactNode } from "react";
import { renderSVG } from "uqr";
import { newMatchHref } from "../common/links.ts";
import { Avatar, type Mood } from "./avatar.tsx";
import type { Quiz } from "./game.ts";
import { Coins, type Contestant, Countdown, LETTERS, type ViewProps, moodOf, roundLabel, useQuiz } from "./parts.tsx";

export function Screen({ match, report, onRematch }: ViewProps): ReactNode {
  const { world, players } = useQuiz(match);
  const status = useStatus(match);
  const link = new URL(`?code=${match.code}`, location.href);
  const qr = (
    <img
      className="qr"
      alt="QR code to join"
      src={`data:image/svg+xml,${encodeURIComponent(renderSVG(link.href, { border: 4 }))}`}
    />
  );

  if (match.result)
    return (
      <main className="screen ending">
        <Podium result={match.result} players={players} />
        <div className="row">
          <button className="primary" onClick={onRematch}>
            Play again
          </button>
          <a className="button" href={newMatchHref()} target="_top">
            Another topic
          </a>
        </div>
      </main>
    );

  if (world.round === 0)
    return (
      <main className="screen lobby">
        <section className="invite">
          {qr}
          <p>
            Scan, or enter <b className="code">{match.code}</b> at {link.host + link.pathname}
          </p>
          <a href={link.href} target="_blank">
            No phone? Play in a new tab
          </a>
        </section>
        <section className="guests">
          <h1>Quiz night</h1>
          <p className="muted">
            {match.options.rounds} questions · {match.options.topic} · right answers earn coins, and coins buy hats
          </p>
          <ul className="crowd" data-empty="Waiting for the first player…">
            {players.map((player) => (
              <Figure key={player.seat} player={player}>
                <button
                  className="small"
                  hidden={!match.isHost}
                  aria-label={`Remove ${player.name}`}
                  onClick={() => report(match.kick(player.seat))}
                >
                  ×
                </button>
              </Figure>
            ))}
          </ul>
          <button
            className="primary"
            hidden={!match.isHost}
            disabled={status !== "waiting" || players.length === 0}
            onClick={() => report(match.start())}
          >
            Start
          </button>
        </section>
      </main>
    );

  return (
    <main className="screen playing">
      <header>
        <div key={world.round}>
          <p className="round">{roundLabel(world)}</p>
          <h2>{world.question.text}</h2>
        </div>
        <aside className="code">
          {qr}
          {match.code}
        </aside>
      </header>
      <Countdown match={match} world={world} />
      <Choices key={world.round} world={world} players={players} />
      <ol className="crowd">
        {players.map((player) => (
          <Figure key={player.seat} player={player} isDim={!player.hasAnswered}>
            <b>{player.score}</b>
            {Boolean(player.revealed?.points) && <span className="gain">+{player.revealed!.points}</span>}
          </Figure>
        ))}
      </ol>
    </main>
  );
}

function Figure(props: { player: Contestant; mood?: Mood; isDim?: boolean; children: ReactNode }): ReactNode {
  const { player, mood = moodOf(player), isDim, children } = props;
  return (
    <li className={isDim || !player.connected ? "dim" : ""}>
      <Avatar seat={player.seat} hat={player.hat} mood={mood} />
      <bdi>{player.name}</bdi>
      {children}
    </li>
  );
}

function Choices({ world, players }: { world: ConfirmedWorld<Quiz>; players: Contestant[] }): ReactNode {
  return (
    <div className="choices">
      {world.question.choices.map((text, choice) => (
        <div key={choice} className="choice" data-right={world.right === null ? undefined : world.right === choice}>
          <i>{world.right === choice ? "✓" : LETTERS[choice]}</i>
          <span>{text}</span>
          <div className="backers">
            {players
              .filter(({ revealed }) => revealed?.choice === choice)
              .map((player) => (
                <Avatar key={player.seat} seat={player.seat} hat={player.hat} mood={moodOf(player)} />
              ))}
          </div>
        </div>
      ))}
    </div>
  );
}

function Podium({ result, players }: { result: Result; players: Contestant[] }): ReactNode {
  const winners = players.filter(({ rank, score }) => rank === 1 && score > 0);
  const [first, isOver] = [winners[0], result.outcome !== "finished"];
  const figures = (some: Contestant[]): ReactNode =>
    some.map((player) => (
      <Figure key={player.seat} player={player} mood={winners.includes(player) ? "happy" : "calm"}>
        <div className="step" data-rank={player.rank}>
          <b>{player.score}</b>
          <Coins count={`+${player.won}`} />
        </div>
      </Figure>
    ));
  return (
    <>
      <h1>
        {isOver || !first ? (
          "The quiz is over"
        ) : winners.length > 1 ? (
          "A tie!"
        ) : (
          <>
            <bdi>{first.name}</bdi> wins!
          </>
        )}
      </h1>
      {isOver && <p>{result.reason}</p>}
      <ol className="crowd podium">{figures(players.slice(0, 3))}</ol>
      <ol className="crowd">{figures(players.slice(3))}</ol>
    </>
  );
}
