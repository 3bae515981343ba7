// The page: it sends orders and draws. The rules are in the Web Worker's bundle, not in this one.
import { createThreadedClient } from "edgetick/client";
import { everyFrame } from "../common/canvas.ts";
import { makeClient } from "../common/player.ts";
import { play } from "../common/shell.ts";
import { game } from "./game.ts";
import { takeOrders } from "./orders.ts";
import { createView } from "./view.ts";

const canvas = document.querySelector("canvas")!;
const worker = new Worker("skirmish.worker.js", { type: "module" });
// It is used as any client is, and its matches as any match is.
const client = makeClient((url, options) => createThreadedClient(worker, url, options));

play(
  game,
  (match) => {
    const draw = createView(canvas, match);
    const orders = takeOrders(canvas, match);
    const stopDrawing = everyFrame(() => draw(match.view(), orders.gesture));
    return () => {
      stopDrawing();
      orders.stop();
    };
  },
  client,
);
