// A whole match's replay holds inputs, and Rapier works out the same match from them again.
import { showReplay } from "../common/viewer.ts";
import { rules } from "./rules.ts";
import { createView } from "./view.ts";

showReplay(rules, (player) => {
  const { draw } = createView(document.querySelector("canvas")!, player);
  return (view) => draw(view, player.time);
});
