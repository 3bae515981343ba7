// Keys, mouse and fingers become inputs. Held values go to `setInput`, and one-off actions to `press`.
import type { Match } from "edgetick/client";
import { onStick } from "../common/controls.ts";
import type { Arena } from "./game.ts";

const PRESS_KEYS: Record<string, "rail" | "dash"> = { KeyE: "rail", Space: "dash", ShiftLeft: "dash" };

/** Returns the function that stops it. */
export function sendInput(canvas: HTMLCanvasElement, match: Match<Arena>): () => void {
  const stop = new AbortController();
  const { signal } = stop;
  const stopStick = onStick((move) => match.setInput({ move }));

  /** The camera keeps the ship in the middle of the canvas, so one sum serves the mouse and the touch pad. */
  function aimFrom(centre: HTMLElement, { type, clientX, clientY, buttons }: PointerEvent): void {
    const { left, top, width, height } = centre.getBoundingClientRect();
    const aim = Math.atan2(clientY - top - height / 2, clientX - left - width / 2);
    match.setInput({ aim, fire: (buttons & 1) === 1 });
    if (type === "pointerdown" && buttons === 1) match.press("shoot");
  }

  const pad = document.getElementById("aim")!;
  for (const type of ["pointerdown", "pointermove", "pointerup"] as const) {
    canvas.addEventListener(type, (event) => event.pointerType !== "touch" && aimFrom(canvas, event), { signal });
    pad.addEventListener(type, (event) => aimFrom(pad, event), { signal });
  }
  for (const type of ["blur", "pointercancel", "mouseup"])
    addEventListener(type, (event) => (event as MouseEvent).button !== 2 && match.setInput({ fire: false }), {
      signal,
    });

  canvas.addEventListener("mousedown", ({ button }) => button === 2 && match.press("rail"), { signal });
  canvas.addEventListener("contextmenu", (event) => event.preventDefault(), { signal });
  for (const name of ["rail", "dash"] as const)
    document.getElementById(name)!.addEventListener("pointerdown", () => match.press(name), { signal });

  function pressKey(event: KeyboardEvent): void {
    const name = PRESS_KEYS[event.code];
    if (!name || match.status !== "playing") return;
    event.preventDefault();
    if (!event.repeat) match.press(name);
  }
  addEventListener("keydown", pressKey, { signal });

  return () => {
    stop.abort();
    stopStick();
  };
}
