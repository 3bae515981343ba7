// What the page shows before a quiz is made.
import type { ReactNode } from "react";
import { Avatar } from "./avatar.tsx";
import { TOPICS } from "./game.ts";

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
