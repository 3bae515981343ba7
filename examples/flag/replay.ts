// A replay holds inputs, so playing one takes the rules. That is why this page is a bundle of its own.
import { chosenPlace } from "../common/links.ts";
import { showReplay } from "../common/viewer.ts";
import { rules, rulesOnPlayer } from "./rules.ts";
import { createView } from "./view.ts";

showReplay(chosenPlace === "player" ? rulesOnPlayer : rules, (player) =>
  createView(document.querySelector("canvas")!, player),
);
