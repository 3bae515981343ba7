// Joins a match, and hands it to the page. The rules are in the Web Worker's bundle, not in this one.
import { createThreadedClient } from "edgetick/client";
import { chosenPlace } from "../common/links.ts";
import { play } from "../common/shell.ts";
import { game } from "./game.ts";
import { start } from "./page.ts";

if (chosenPlace === "mesh") void import("./mesh.ts");
else {
  const worker = new Worker("skirmish.worker.js", { type: "module" });
  // It is used as any client is, and its matches as any match is.
  play(game, start, { connect: (url, options) => createThreadedClient(worker, url, options) });
}
