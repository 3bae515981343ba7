// The page: it sends input, and draws what the match gives it.
import { everyFrame } from "../common/canvas.ts";
import { onStick } from "../common/controls.ts";
import type { Start } from "../common/shell.ts";
import type { Flag } from "./game.ts";
import { createView, toField } from "./view.ts";

const canvas = document.querySelector("canvas")!;

export const start: Start<Flag> = (match, shell) => {
  const draw = createView(canvas, match);
  // The Ghost switch is in the dev tools, which the bar offers.
  let showGhosts = false;
  shell.onGhost = (shown) => (showGhosts = shown);

  const stops = [
    // Input is held until it changes, so there is nothing to send each frame.
    onStick((stick) => match.setInput({ move: toField(canvas, stick) })),
    // `view()` has this player predicted and the others interpolated. `confirmed` is what the server last said.
    everyFrame(() => draw(match.view(), showGhosts ? match.confirmed.players : [])),
  ];
  return () => stops.forEach((stop) => stop());
};
