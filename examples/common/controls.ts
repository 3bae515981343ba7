import { element } from "./dom.ts";

export interface Vector {
  readonly x: number;
  readonly y: number;
}

/** By position on the keyboard, so that WASD is in the same place on every layout. */
const KEYS = {
  left: ["KeyA", "ArrowLeft"],
  right: ["KeyD", "ArrowRight"],
  up: ["KeyW", "ArrowUp"],
  down: ["KeyS", "ArrowDown"],
};
const STICK_RADIUS_PX = 50;

/**
 * Reports a direction of length 1 at most whenever it changes: from WASD, the arrows, or a finger dragged on a canvas.
 * Returns the function that stops it.
 */
export function onStick(listener: (vector: Vector) => void): () => void {
  const stop = new AbortController();
  const report = (x: number, y: number): Vector => {
    const length = Math.max(1, Math.hypot(x, y));
    const vector = { x: x / length, y: y / length };
    listener(vector);
    return vector;
  };
  followKeys(report, stop.signal);
  followFinger(report, stop.signal);
  return () => stop.abort();
}

type Report = (x: number, y: number) => Vector;

function followKeys(report: Report, signal: AbortSignal): void {
  const down = new Set<string>();
  const held = (codes: string[]): number => Number(codes.some((code) => down.has(code)));
  const update = (): Vector => report(held(KEYS.right) - held(KEYS.left), held(KEYS.down) - held(KEYS.up));

  function press(event: KeyboardEvent): void {
    const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
    if (isTyping || event.ctrlKey || event.metaKey || !Object.values(KEYS).flat().includes(event.code)) return;
    event.preventDefault();
    down.add(event.code);
    update();
  }

  addEventListener("keydown", press, { signal });
  addEventListener("keyup", ({ code }) => down.delete(code) && update(), { signal });
  // A window that loses focus never hears that its keys came up.
  addEventListener("blur", () => (down.clear(), update()), { signal });
}

function followFinger(report: Report, signal: AbortSignal): void {
  const stick = element("div", { className: "stick" });
  let origin: PointerEvent | null = null;

  function land(event: PointerEvent): void {
    if (origin || event.pointerType !== "touch" || !(event.target instanceof HTMLCanvasElement)) return;
    origin = event;
    stick.style.cssText = `left: ${event.clientX}px; top: ${event.clientY}px`;
    document.body.append(stick);
  }

  function drag({ pointerId, clientX, clientY }: PointerEvent): void {
    if (pointerId !== origin?.pointerId) return;
    const { x, y } = report((clientX - origin.clientX) / STICK_RADIUS_PX, (clientY - origin.clientY) / STICK_RADIUS_PX);
    stick.style.setProperty("--x", String(x));
    stick.style.setProperty("--y", String(y));
  }

  function lift({ pointerId }: PointerEvent): void {
    if (pointerId !== origin?.pointerId) return;
    origin = null;
    stick.remove();
    report(0, 0);
  }

  addEventListener("pointerdown", land, { signal });
  addEventListener("pointermove", drag, { signal });
  addEventListener("pointerup", lift, { signal });
  addEventListener("pointercancel", lift, { signal });
  signal.addEventListener("abort", () => stick.remove());
}
