// The page: it sends input, and draws what the match gives it.
import { mountDevtools } from "edgetick/devtools";
import { everyFrame } from "../common/canvas.ts";
import { onStick } from "../common/controls.ts";
import type { Start } from "../common/shell.ts";
import type { Flag } from "./game.ts";
import { createView, toField } from "./view.ts";

const canvas = document.querySelector("canvas")!;

export const start: Start<Flag> = (match) => {
  const draw = createView(canvas, match);
  let showGhosts = false;

  const stops = [
    // Input is held until it changes, so there is nothing to send each frame.
    onStick((stick) => match.setInput({ move: toField(canvas, stick) })),
    // `view()` has this player predicted and the others interpolated. `confirmed` is what the server last said.
    everyFrame(() => draw(match.view(), showGhosts ? match.confirmed.players : [])),
    mountDevtools(match, { onGhost: (shown) => (showGhosts = shown) }),
  ];
  return () => stops.forEach((stop) => stop());
};
