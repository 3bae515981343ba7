// Joins a match, and hands it to the page.
import { play } from "../common/shell.ts";
import { game } from "./game.ts";
import { start } from "./page.ts";

// Practice runs the rules in the page. It is loaded on demand, so online players do not download them.
if (new URLSearchParams(location.search).has("practice")) void import("./practice.ts");
// `play` calls `client.quickPlay(game)`, or joins as the URL says, and shows the bar and the dialogs.
else play(game, start);
