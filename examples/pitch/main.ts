// The page: it sends input, and draws what the match gives it.
import { everyFrame } from "../common/canvas.ts";
import { play } from "../common/shell.ts";
import { game } from "./game.ts";
import { sendInput } from "./input.ts";
import { createView } from "./view.ts";

play(game, (match) => {
  const { camera, draw } = createView(document.querySelector("canvas")!, match);
  if (match.seat >= 0) sendInput(match, () => (camera.followsBall = !camera.followsBall));
  everyFrame((nowMs) => draw(match.view(), nowMs / 1000));
});
