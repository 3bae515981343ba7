import { COLUMNS, ROWS, game } from "./game.ts";
import { canvas, colorOf, disc, everyFrame, join, label, pointOf } from "./page.ts";

const CELL = 80;
const LEFT = 20;
const BOTTOM = 580;

const match = await join(game);
let refusal = "";

function drop(column: number): void {
  if (!(column >= 0 && column < COLUMNS)) return;
  refusal = "";
  // A command runs exactly once, even across a lost connection.
  match.command("drop", { column }).catch((error: Error) => (refusal = error.message));
}

canvas.onclick = (event) => drop(Math.floor((pointOf(event).x - LEFT) / CELL));
addEventListener("keydown", ({ key, ctrlKey, metaKey, altKey }) => {
  // With one of these, a digit switches to another tab.
  if (!ctrlKey && !metaKey && !altKey) drop(Number(key) - 1);
});
match.onSnapshot(() => (refusal = ""));

everyFrame(match, () => {
  const { columns, turn, deadline } = match.view();
  for (const { seat, name } of match.roster) {
    disc(200 + 200 * seat, 32, seat === turn ? 18 : 10, colorOf(seat));
    label(seat === match.seat ? "You" : name, 200 + 200 * seat, 68);
  }
  for (const [column, discs] of columns.entries()) {
    for (let row = 0; row < ROWS; row++) {
      const seat = discs[row];
      disc(
        LEFT + (column + 0.5) * CELL,
        BOTTOM - (row + 0.5) * CELL,
        33,
        seat === undefined ? "#0f1420" : colorOf(seat),
      );
    }
  }
  const seconds = Math.max(0, Math.ceil(deadline - match.time));
  const hint = turn === match.seat ? `Your turn: pick a column, or press 1 to ${COLUMNS}.` : "Their turn.";
  return `${refusal || hint} Seconds left: ${seconds}`;
});
