// Turns a mouse or a finger into commands: a drag selects, and a click or a tap gives an order.
import { math } from "edgetick";
import type { Match } from "edgetick/client";
import { button, element, messageOf } from "../common/dom.ts";
import { HEIGHT, WHOLE_MAP, WIDTH, type game } from "./game.ts";
import { type Box, type Gesture, toMap } from "./view.ts";

/** A finger wobbles, so anything shorter is a tap. */
const DRAG_PIXELS = 10;
const HELP = "Drag to select. Click or tap to send them.";

export function takeOrders(canvas: HTMLCanvasElement, match: Match<typeof game>): { gesture: Gesture; stop(): void } {
  const gesture: Gesture = { box: null, marker: null };
  const listening = new AbortController();
  const { signal } = listening;
  const hint = element("span", { className: "title", role: "status" }, HELP);
  let order: "move" | "attack" = "attack";
  let down: PointerEvent | null = null;

  // A command resolves once it has run, and rejects with the rule's reason.
  const report = (command: Promise<void>): void =>
    void command.then(
      () => (hint.textContent = HELP),
      (error: unknown) => (hint.textContent = messageOf(error)),
    );
  const select = (box: Box): void => report(match.command("select", box));

  function pointOf({ offsetX, offsetY }: PointerEvent): { x: number; y: number } {
    const { x, y } = toMap(canvas, offsetX, offsetY);
    return { x: Math.round(math.clamp(x, 0, WIDTH)), y: Math.round(math.clamp(y, 0, HEIGHT)) };
  }

  function drag(event: PointerEvent): void {
    if (down?.pointerId !== event.pointerId || down.button !== 0) return;
    if (!gesture.box && Math.hypot(event.offsetX - down.offsetX, event.offsetY - down.offsetY) < DRAG_PIXELS) return;
    const [a, b] = [pointOf(down), pointOf(event)];
    const [left, right] = [Math.min(a.x, b.x), Math.max(a.x, b.x)];
    gesture.box = { left, right, top: Math.min(a.y, b.y), bottom: Math.max(a.y, b.y) };
  }

  function release(event: PointerEvent): void {
    if (down?.pointerId !== event.pointerId) return;
    if (gesture.box) select(gesture.box);
    else {
      const given = { order: event.button === 2 ? "move" : order, ...pointOf(event) };
      // An order takes a round trip to start, so the marker answers the click at once.
      gesture.marker = { ...given, atMs: performance.now() };
      report(match.command("order", given));
    }
    down = gesture.box = null;
  }

  function choose(chosen: typeof order): void {
    order = chosen;
    for (const [name, control] of Object.entries(choices)) {
      control.classList.toggle("primary", name === order);
      control.ariaPressed = String(name === order);
    }
  }

  const choices = {
    attack: button("Attack", () => choose("attack"), "small"),
    move: button("Move", () => choose("move"), "small"),
  };
  const all = button("All", () => select(WHOLE_MAP), "small");
  const bar = element("footer", { className: "bar bottom orders" }, all, choices.attack, choices.move, hint);
  choose(order);

  if (match.seat >= 0) {
    const press = (event: PointerEvent): void => {
      down ??= event;
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.addEventListener("pointerdown", press, { signal });
    canvas.addEventListener("pointermove", drag, { signal });
    canvas.addEventListener("pointerup", release, { signal });
    canvas.addEventListener("pointercancel", () => (down = gesture.box = null), { signal });
    canvas.addEventListener("contextmenu", (event) => event.preventDefault(), { signal });
    document.body.append(bar);
  }
  return {
    gesture,
    stop() {
      listening.abort();
      bar.remove();
    },
  };
}
