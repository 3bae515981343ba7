// Keys, a gamepad and fingers all become the same four inputs.
import type { Match } from "edgetick/client";
import { everyFrame } from "../common/canvas.ts";
import { onStick } from "../common/controls.ts";
import type { Pitch } from "./game.ts";

type Action = "jump" | "boost" | "camera";

const KEYS: Record<string, Action> = { Space: "jump", ShiftLeft: "boost", ShiftRight: "boost", KeyC: "camera" };
/** In a standard gamepad's layout: A, B and Y, and the two triggers. */
const BUTTONS = { jump: 0, boost: 1, camera: 3, brake: 6, accelerate: 7 };
const DEAD_ZONE = 0.15;

export function sendInput(match: Match<Pitch>, switchCamera: () => void): void {
  let stick = { x: 0, y: 0 };
  const held = new Set<string>();

  /** Notes a key or button going up or down. A press counts once, even between two ticks. */
  function set(device: string, action: Action, isDown: boolean): void {
    const name = `${device} ${action}`;
    if (isDown && !held.has(name) && action === "jump") match.press("jump");
    if (isDown && !held.has(name) && action === "camera") switchCamera();
    if (isDown) held.add(name);
    else held.delete(name);
  }

  function send(): void {
    // A page that is not on HTTPS or localhost has no gamepads.
    const pad = navigator.getGamepads?.().find((one) => one?.mapping === "standard");
    const pushed = (button: keyof typeof BUTTONS): number => pad?.buttons[BUTTONS[button]]?.value ?? 0;
    const lean = pad?.axes[0] ?? 0;
    for (const action of ["jump", "boost", "camera"] as const) set("pad", action, pushed(action) > 0.5);
    // Only changes are sent, and each value is clamped. A diagonal is full throttle and full lock.
    match.setInput({
      throttle: -stick.y * Math.SQRT2 + pushed("accelerate") - pushed("brake"),
      steer: stick.x * Math.SQRT2 + (Math.abs(lean) > DEAD_ZONE ? lean : 0),
      boost: ["key", "pad", "finger"].some((device) => held.has(`${device} boost`)),
    });
  }

  function onKey(event: KeyboardEvent): void {
    const action = KEYS[event.code];
    const isDown = event.type === "keydown" && match.status === "playing" && !event.ctrlKey && !event.metaKey;
    if (!action) return;
    if (isDown) event.preventDefault();
    set("key", action, isDown);
    send();
  }

  for (const type of ["keydown", "keyup"] as const) addEventListener(type, onKey);
  for (const action of ["jump", "boost"] as const)
    for (const type of ["pointerdown", "pointerup", "pointerleave", "pointercancel"])
      document.getElementById(action)!.addEventListener(type, () => set("finger", action, type === "pointerdown"));
  addEventListener("blur", () => held.clear());
  onStick((moved) => {
    stick = moved;
    send();
  });
  // A gamepad has no events for its sticks and buttons.
  everyFrame(send);
}
