// A replay holds inputs, so playing one takes the rules. That is why this page is a bundle of its own.
import { showReplay } from "../common/viewer.ts";
import { rules } from "./rules.ts";
import { createView } from "./view.ts";

showReplay(rules, (player) => createView(document.querySelector("canvas")!, player));
