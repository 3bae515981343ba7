import { everyFrame } from "../common/canvas.ts";
import { play } from "../common/shell.ts";
import { game } from "./game.ts";
import { scoreOf } from "./hud.ts";
import { sendInput } from "./input.ts";
import { createView } from "./view.ts";

const canvas = document.querySelector("canvas")!;

play(game, (match, shell) => {
  shell.scoreOf = (seat) => scoreOf(match.confirmed, seat);
  const view = createView(canvas, match, match.seat);
  const stopDrawing = everyFrame(() => view.draw(match.view()));
  const stopInput = match.seat >= 0 ? sendInput(canvas, match) : undefined;
  return () => {
    stopInput?.();
    stopDrawing();
    view.remove();
  };
});
