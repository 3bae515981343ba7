// The goal replay. A view never changes once it is made, so keeping the last few seconds of them is all that it takes.
import type { View } from "edgetick";
import type { Pitch } from "./game.ts";
import { REPLAY } from "./timing.ts";

/** The replay shows this much play before the goal, and takes its last stretch slowly. */
const LEAD_UP_SECONDS = 3;
const SLOW = { seconds: 0.6, speed: 0.4 };

export class GoalReplay {
  #tape: { readonly time: number; readonly view: View<Pitch> }[] = [];
  #startedAt: number | null = null;

  /** Takes each live view. During a replay it gives the view to draw instead, unless this page missed the goal. */
  frame(view: View<Pitch>, time: number): View<Pitch> | undefined {
    if (view.phase !== "replay") this.#startedAt = null;
    if (view.phase === "play" && view.balls.size > 0) {
      this.#tape = this.#tape.filter((kept) => kept.time < time && kept.time > time - LEAD_UP_SECONDS);
      this.#tape.push({ time, view });
    }
    const goalTime = this.#tape.at(-1)?.time ?? -Infinity;
    if (view.phase !== "replay" || Math.abs(time - goalTime) > 2 * (REPLAY.afterSeconds + REPLAY.seconds)) return;

    const elapsed = time - (this.#startedAt ??= time);
    const slowFor = Math.max(0, elapsed - (LEAD_UP_SECONDS - SLOW.seconds));
    const shown = goalTime - LEAD_UP_SECONDS + elapsed - slowFor * (1 - SLOW.speed);
    return (this.#tape.find((kept) => kept.time >= shown) ?? this.#tape.at(-1))?.view;
  }
}
