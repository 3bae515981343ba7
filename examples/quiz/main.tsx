// One page is both ends of the game. With ?code= it is a player's phone, and otherwise it is the shared screen.
import type { Match } from "edgetick/client";
import { useEvent, useRoster } from "edgetick/react";
import { type ReactNode, useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { topBar } from "../common/bar.ts";
import { messageOf } from "../common/dom.ts";
import { type Start, play } from "../common/shell.ts";
import { TopicForm } from "./forms.tsx";
import { type Quiz, TOPICS, game } from "./game.ts";
import { Phone } from "./phone.tsx";
import { Screen } from "./screen.tsx";

const NOTICE_MS = 6000;
const { code, watch, create, topic, rounds, seconds } = Object.fromEntries(new URLSearchParams(location.search));
const root = createRoot(document.querySelector("#quiz")!);

function Room({ match, rematch }: { match: Match<Quiz>; rematch: () => Promise<void> }): ReactNode {
  const isRematchWanted = useRoster(match).some((player) => player.rematch);
  const [notice, setNotice] = useState<{ text: string }>();
  const report = (request: Promise<void>): void => void request.catch((error) => setNotice({ text: messageOf(error) }));

  useEvent(match, "notice", setNotice);
  useEffect(() => {
    const timer = setTimeout(() => setNotice(undefined), NOTICE_MS);
    return () => clearTimeout(timer);
  }, [notice]);
  useEffect(() => {
    // Nobody has to get up: the screen follows the first phone that asks for a rematch.
    if (match.seat < 0 && isRematchWanted) report(rematch());
  }, [match, isRematchWanted, rematch]);

  const View = match.seat < 0 ? Screen : Phone;
  return (
    <>
      <View match={match} report={report} onRematch={() => report(rematch())} />
      <p className="announcement" role="alert" hidden={!notice}>
        {notice?.text}
      </p>
    </>
  );
}

const start: Start<Quiz> = (match, shell) => {
  shell.drawsRoom = true;
  root.render(<Room key={match.code} match={match} rematch={shell.rematch} />);
  return () => root.render(null);
};

if (code || watch || create !== undefined) {
  const options = {
    topic: TOPICS.find((one) => one === topic),
    rounds: Number(rounds) || undefined,
    answerSeconds: Number(seconds) || undefined,
  };
  play(game, start, {
    // A shared screen hosts and watches. It takes no seat, and is sent nothing that is hidden.
    create: { seat: false, options },
  });
} else {
  document.body.append(topBar(document.title));
  root.render(<TopicForm />);
}
