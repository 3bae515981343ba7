// The Worker and the page both import this file. Every type in the other files is inferred from it.
import { defineGame, t } from "edgetick";

export const COLUMNS = 7;
export const ROWS = 6;

export const game = defineGame({
  name: "four-in-a-row",
  // Raise this when you deploy a change to the rules.
  version: 1,
  // Nothing ticks: the match moves on a command or a timer, and sleeps in between.
  mode: "turns",
  seats: { min: 2, max: 2 },
  state: {
    // Each column lists the seats of its discs, from the bottom up.
    columns: t.list(t.list(t.seat(), ROWS), COLUMNS),
    turn: t.seat(),
    // When the turn runs out, on the clock of `match.time`.
    deadline: t.float(),
  },
  // A command that does not fit its fields is refused before any rule sees it.
  commands: { drop: { column: t.int(0, COLUMNS - 1) } },
  timers: { outOfTime: {} },
});
