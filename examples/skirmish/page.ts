// The page: it sends orders and draws.
import { everyFrame } from "../common/canvas.ts";
import type { Start } from "../common/shell.ts";
import type { game } from "./game.ts";
import { takeOrders } from "./orders.ts";
import { createView } from "./view.ts";

const canvas = document.querySelector("canvas")!;

export const start: Start<typeof game> = (match) => {
  const draw = createView(canvas, match);
  const orders = takeOrders(canvas, match);
  const stopDrawing = everyFrame(() => draw(match.view(), orders.gesture));
  return () => {
    stopDrawing();
    orders.stop();
  };
};
