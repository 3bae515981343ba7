// One page is both ends of the game. With ?code= it is a player's phone, and otherwise it is the shared screen.
import { type Match, createClient } from "edgetick/client";
import { useEvent, useJoin, useRoster, useStatus } from "edgetick/react";
import { type ReactNode, useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { messageOf } from "../common/dom.ts";
import { rememberMatch } from "../common/enter.ts";
import { inPlayground, makeClient, playerName } from "../common/player.ts";
import { NameForm, Problem, TopicForm, isNamed } from "./forms.tsx";
import { type Quiz, TOPICS, game } from "./game.ts";
import { Phone } from "./phone.tsx";
import { Screen } from "./screen.tsx";

const NOTICE_MS = 6000;
const { code, watch, create, topic, rounds, seconds } = Object.fromEntries(new URLSearchParams(location.search));

async function enter(signal: AbortSignal): Promise<Match<Quiz>> {
  if (code) {
    // "auto" is the same player on every visit, which is what keeps their coins. It needs HTTPS or localhost.
    const identity = isSecureContext ? "auto" : "device";
    const client = inPlayground ? makeClient() : createClient(location.origin, { name: playerName(), identity });
    return client.join(game, code, { signal });
  }
  if (watch) return makeClient().watch(game, watch, { signal });
  const options = {
    topic: TOPICS.find((one) => one === topic),
    rounds: Number(rounds) || undefined,
    answerSeconds: Number(seconds) || undefined,
  };
  // A shared screen hosts and watches. It takes no seat, and is sent nothing that is hidden.
  return makeClient().create(game, { seat: false, options, public: create === "public", signal });
}

function App(): ReactNode {
  const [isReady, setReady] = useState(code ? inPlayground || isNamed() : Boolean(watch) || create !== undefined);
  const [ended, setEnded] = useState<Match<Quiz>>();
  const join = ended ? () => ended.rematch() : enter;
  const { match, error } = useJoin(isReady ? join : null, [isReady, ended]);
  if (!isReady) return code ? <NameForm onDone={() => setReady(true)} /> : <TopicForm />;
  if (error) return <Problem title="Could not join" message={error.message} />;
  if (!match) return <p className="card">Joining…</p>;
  return <Room key={match.code} match={match} onRematch={() => setEnded(match)} />;
}

function Room({ match, onRematch }: { match: Match<Quiz>; onRematch: () => void }): ReactNode {
  const status = useStatus(match);
  const isRematchWanted = useRoster(match).some((player) => player.rematch);
  const [notice, setNotice] = useState<{ text: string }>();
  const report = (request: Promise<void>): void => void request.catch((error) => setNotice({ text: messageOf(error) }));

  useEvent(match, "notice", setNotice);
  useEffect(() => {
    const timer = setTimeout(() => setNotice(undefined), NOTICE_MS);
    return () => clearTimeout(timer);
  }, [notice]);
  useEffect(() => {
    rememberMatch(match);
    // For the browser's console: try `match.confirmed`.
    Object.assign(window, { match });
  }, [match]);
  useEffect(() => {
    // Nobody has to get up: the screen follows the first phone that asks for a rematch.
    if (match.seat < 0 && isRematchWanted) onRematch();
  }, [match, isRematchWanted, onRematch]);

  if (status === "closed") return <Problem title="Disconnected" message={match.error?.message ?? "You have left."} />;
  const View = match.seat < 0 ? Screen : Phone;
  return (
    <>
      <View match={match} report={report} onRematch={onRematch} />
      <p className="notice" role="alert" hidden={!notice && status !== "reconnecting"}>
        {status === "reconnecting" ? "Lost the server. Reconnecting…" : notice?.text}
      </p>
    </>
  );
}

createRoot(document.querySelector("#quiz")!).render(<App />);
