// Practice against bots, with no server: the same rules, and the same page.
import { createLocalMatch } from "edgetick/local";
import { button } from "../common/dom.ts";
import { playerName } from "../common/player.ts";
import { showMatch } from "../common/shell.ts";
import { game } from "./game.ts";
import { start } from "./page.ts";
import { rules } from "./rules.ts";

const local = createLocalMatch(rules);
const pause = button("Pause", () => setPaused(!local.paused), "pause small");

function setPaused(isPaused: boolean): void {
  if (isPaused) local.pause();
  else local.resume();
  pause.textContent = isPaused ? "Resume" : "Pause";
  pause.classList.toggle("primary", isPaused);
}

addEventListener("keydown", ({ code, repeat }) => code === "KeyP" && !repeat && setPaused(!local.paused));
document.addEventListener("visibilitychange", () => document.hidden && setPaused(true));
document.querySelector("main")!.append(pause);
showMatch(game, await local.join({ name: playerName() }), start);
