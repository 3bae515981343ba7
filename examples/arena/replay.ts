import { showReplay } from "../common/viewer.ts";
import { scoreOf } from "./hud.ts";
import { rules } from "./rules.ts";
import { createView } from "./view.ts";

// A replay has no seat of its own, so the camera follows a ship as a spectator's does.
showReplay(rules, (player) => createView(document.querySelector("canvas")!, player, -1).draw, scoreOf);
