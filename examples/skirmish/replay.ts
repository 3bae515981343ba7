// A replay holds only the orders. Playing it runs the rules on them again.
import { showReplay } from "../common/viewer.ts";
import { rules } from "./rules.ts";
import { createView } from "./view.ts";

showReplay(rules, (player) => createView(document.querySelector("canvas")!, player));
