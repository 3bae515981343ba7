// The page: it sends input, and draws what the match gives it.
import { mountDevtools } from "edgetick/devtools";
import { everyFrame } from "../common/canvas.ts";
import { onStick } from "../common/controls.ts";
import { play } from "../common/shell.ts";
import { game } from "./game.ts";
import { createView, toField } from "./view.ts";

const canvas = document.querySelector("canvas")!;

// `play` calls `client.quickPlay(game)`, or joins as the URL says, and shows the bar and the dialogs.
play(game, (match) => {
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
});
