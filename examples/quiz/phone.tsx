// A player's phone: the hat shop, four big buttons, and how they did.
import { useStatus } from "edgetick/react";
import type { ReactNode } from "react";
import { Avatar } from "./avatar.tsx";
import { COINS_FOR_AN_ANSWER, HATS, type Hat, PRICES } from "./game.ts";
import { Coins, type Contestant, Countdown, LETTERS, type ViewProps, moodOf, roundLabel, useQuiz } from "./parts.tsx";

export function Phone({ match, report, onRematch }: ViewProps): ReactNode {
  const { world, players } = useQuiz(match);
  const status = useStatus(match);
  const me = players.find(({ seat }) => seat === match.seat);
  if (!me) return null;
  const { round, question, right } = world;
  const { result } = match;

  return (
    <main className="phone">
      <header>
        <Avatar seat={me.seat} hat={me.hat} mood={moodOf(me)} />
        <bdi>{me.name}</bdi>
        <Coins count={me.coins ?? 0} />
      </header>
      {result ? (
        <section className="outcome">
          <Avatar seat={me.seat} hat={me.hat} mood={me.rank === 1 && me.score > 0 ? "happy" : "calm"} />
          <h2>{result.outcome === "finished" ? placing(me, players.length) : result.reason}</h2>
          <p>
            {me.score} points <Coins count={`+${me.won}`} />
          </p>
          <button className="primary" onClick={onRematch}>
            Play again
          </button>
          <p className="muted">Spend your coins before the next quiz.</p>
        </section>
      ) : round === 0 ? (
        <>
          <h2>You are in! Fancy a hat?</h2>
          <Shop me={me} onWear={(hat) => report(match.command("wear", { hat }))} />
          {match.isHost && status === "waiting" ? (
            <button className="primary" onClick={() => report(match.start())}>
              Start
            </button>
          ) : (
            <p className="muted">
              Each right answer earns {COINS_FOR_AN_ANSWER} coins. The quiz starts on the big screen.
            </p>
          )}
        </>
      ) : (
        <>
          <p className="round">{roundLabel(world)}</p>
          <h2>{question.text}</h2>
          <Countdown match={match} world={world} />
          <div className="choices" key={round}>
            {question.choices.map((text, choice) => (
              <button
                key={choice}
                className="choice"
                data-right={right === null ? undefined : right === choice}
                aria-pressed={me.guess?.choice === choice}
                disabled={me.hasAnswered || right !== null}
                onClick={() => report(match.command("answer", { round, choice }))}
              >
                <i>{right === choice ? "✓" : LETTERS[choice]}</i>
                <span>{text}</span>
              </button>
            ))}
          </div>
          <p className="verdict" role="status">
            {right !== null ? verdict(me) : me.hasAnswered ? "Locked in…" : "Faster answers score more."}
          </p>
        </>
      )}
    </main>
  );
}

function verdict({ revealed, rank }: Contestant): string {
  return `${!revealed ? "Too slow!" : revealed.points > 0 ? `Right! +${revealed.points}.` : "Not this time."} You are #${rank}.`;
}

function placing({ rank, score }: Contestant, count: number): string {
  return score === 0 ? "Better luck next time" : rank === 1 ? "You win!" : `You came #${rank} of ${count}`;
}

function Shop({ me, onWear }: { me: Contestant; onWear: (hat: Hat) => void }): ReactNode {
  return (
    <div className="shop">
      {HATS.map((hat) => {
        const isOwned = PRICES[hat] === 0 || me.hats?.includes(hat);
        return (
          <button
            key={hat}
            aria-label={`${hat} hat, ${isOwned ? "yours" : `${PRICES[hat]} coins`}`}
            aria-pressed={me.hat === hat}
            disabled={me.trying !== null || (!isOwned && PRICES[hat] > (me.coins ?? 0))}
            onClick={() => onWear(hat)}
          >
            <Avatar seat={me.seat} hat={hat} />
            {me.trying === hat ? "…" : me.hat === hat ? "On" : isOwned ? "Wear" : <Coins count={PRICES[hat]} />}
          </button>
        );
      })}
    </div>
  );
}
