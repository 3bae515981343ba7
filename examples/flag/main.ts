// Joins a match, and hands it to the page.
import { play } from "../common/shell.ts";
import { game } from "./game.ts";
import { start } from "./page.ts";

const query = new URLSearchParams(location.search);

// These two run the rules in the page. They are loaded on demand, so players on the edge download neither.
if (query.has("practice")) void import("./practice.ts");
else if (query.get("on") === "player") void import("./on-player.ts");
// `play` calls `client.quickPlay(game)`, or joins as the URL says, and shows the bar and the dialogs.
else play(game, start);
