// What the page shows when it has no match.
import type { ReactNode } from "react";
import { playerName, savePlayerName } from "../common/player.ts";
import { Avatar } from "./avatar.tsx";
import { TOPICS } from "./game.ts";

const NAMED_KEY = "edgetick-examples:quiz-named";

/** Whether this tab has given a name, so that a reload goes straight back to its seat. */
export const isNamed = (): boolean => sessionStorage.getItem(NAMED_KEY) !== null;

function Title(): ReactNode {
  return (
    <header>
      <Avatar seat={1} hat="party" />
      <Avatar seat={0} hat="wizard" />
      <Avatar seat={2} hat="viking" />
      <h1>Quiz night</h1>
    </header>
  );
}

export function NameForm({ onDone }: { onDone: () => void }): ReactNode {
  function submit(form: FormData): void {
    savePlayerName(form.get("name") as string);
    sessionStorage.setItem(NAMED_KEY, "");
    onDone();
  }
  return (
    <form className="card" action={submit}>
      <Title />
      <label>
        Your name
        <input
          name="name"
          defaultValue={playerName()}
          dir="auto"
          autoComplete="nickname"
          onFocus={(event) => event.target.select()}
          required
        />
      </label>
      <button className="primary">Join</button>
    </form>
  );
}

/** Each form loads this page again, with its fields in the URL. */
export function TopicForm(): ReactNode {
  return (
    <div className="card">
      <Title />
      <p>Show this on a television, and play on your phones.</p>
      <form className="row">
        <select name="topic" aria-label="Topic">
          {TOPICS.map((topic) => (
            <option key={topic}>{topic}</option>
          ))}
        </select>
        <select name="rounds" aria-label="Questions" defaultValue={7}>
          {[3, 7, 12].map((rounds) => (
            <option key={rounds} value={rounds}>
              {rounds} questions
            </option>
          ))}
        </select>
        <select name="seconds" aria-label="Time to answer" defaultValue={15}>
          {[8, 15, 60].map((seconds) => (
            <option key={seconds} value={seconds}>
              {seconds} s each
            </option>
          ))}
        </select>
        <button className="primary" name="create">
          Host a quiz
        </button>
      </form>
      <form className="row">
        <input
          name="code"
          className="code"
          aria-label="Join code"
          placeholder="Code"
          size={8}
          autoComplete="off"
          autoCapitalize="characters"
          required
        />
        <button>Join by code</button>
      </form>
    </div>
  );
}

export function Problem({ title, message }: { title: string; message: string }): ReactNode {
  return (
    <div className="card">
      <h2>{title}</h2>
      <p role="alert">{message}</p>
      <div className="row">
        <button className="primary" onClick={() => location.reload()}>
          Try again
        </button>
        <a className="button" href="./">
          Another quiz
        </a>
      </div>
    </div>
  );
}
