// A replay holds only the orders. Playing it runs the rules on them again.
import { chosenPlace } from "../common/links.ts";
import { showReplay } from "../common/viewer.ts";
import { rules, rulesAsMesh } from "./rules.ts";
import { createView } from "./view.ts";

showReplay(chosenPlace === "mesh" ? rulesAsMesh : rules, (player) =>
  createView(document.querySelector("canvas")!, player),
);
