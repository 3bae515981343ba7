import { canvas } from "./page.ts";

/** A drag of this many pixels pushes the stick all the way. */
const FULL_DRAG_PIXELS = 40;

/** Reports a direction from WASD, the arrow keys or a drag on the canvas. edgetick limits it to length 1. */
export function onStick(listener: (stick: { x: number; y: number }) => void): void {
  const down = new Set<string>();
  const held = (...codes: string[]): number => Number(codes.some((code) => down.has(code)));
  const report = (): void =>
    listener({
      x: held("KeyD", "ArrowRight") - held("KeyA", "ArrowLeft"),
      y: held("KeyS", "ArrowDown") - held("KeyW", "ArrowUp"),
    });
  addEventListener("keydown", ({ code }) => {
    down.add(code);
    report();
  });
  addEventListener("keyup", ({ code }) => {
    down.delete(code);
    report();
  });
  addEventListener("blur", () => {
    down.clear();
    report();
  });

  canvas.onpointerdown = (start) => {
    canvas.setPointerCapture(start.pointerId);
    canvas.onpointermove = ({ x, y }) =>
      listener({ x: (x - start.x) / FULL_DRAG_PIXELS, y: (y - start.y) / FULL_DRAG_PIXELS });
  };
  canvas.onlostpointercapture = () => {
    canvas.onpointermove = null;
    report();
  };
}
