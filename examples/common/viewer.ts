// The page around a replay: loading it, and the controls to play, pause, speed up and seek.
import { type ReplayPlayer, type Rules, type View, playReplay } from "edgetick";
import { everyFrame } from "./canvas.ts";
import { button, dialog, element, link, messageOf, topBar } from "./dom.ts";
import { makeClient } from "./player.ts";

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8];

/** Plays the replay of the URL's `?code=`, or a chosen file. `start` returns the function that draws each frame. */
export function showReplay<R extends Rules>(
  rules: R,
  start: (player: ReplayPlayer<R>) => (view: View<R>) => void,
): void {
  const code = new URLSearchParams(location.search).get("code");
  const bar = topBar(document.title);
  const problem = element("p", { className: "problem", role: "alert" });
  const picker = element("input", { type: "file", ariaLabel: "Replay file" });
  const overlay = element("div", { className: "overlay" }, dialog("Open a replay", problem, picker));
  document.body.append(bar);

  async function open(loading: Promise<Uint8Array | ArrayBuffer>): Promise<void> {
    try {
      const bytes = new Uint8Array(await loading);
      const player = playReplay(rules, bytes) as ReplayPlayer<R>;
      const draw = start(player);
      const updateControls = mountControls(player);
      everyFrame(() => {
        draw(player.view());
        updateControls();
      });
      const save = link("Save", URL.createObjectURL(new Blob([bytes])), "button small");
      save.download = `${rules.game.name}-${code ?? "match"}.replay`;
      bar.append(save);
      overlay.remove();
    } catch (error) {
      problem.textContent = messageOf(error);
      document.body.append(overlay);
    }
  }

  picker.onchange = () => picker.files?.[0] && open(picker.files[0].arrayBuffer());
  if (code) void open(makeClient().replay(rules, code));
  else document.body.append(overlay);
}

type Transport = Pick<
  ReplayPlayer,
  "play" | "pause" | "paused" | "seek" | "speed" | "tick" | "firstTick" | "lastTick" | "time"
>;

/** Returns the function that brings the controls up to date. */
function mountControls(player: Transport): () => void {
  const isRunning = (): boolean => !player.paused && player.tick < player.lastTick;
  const toggle = button(
    "Pause",
    () => {
      if (isRunning()) return player.pause();
      if (player.tick >= player.lastTick) player.seek(player.firstTick);
      player.play();
    },
    "small primary",
  );
  const position = element("input", {
    type: "range",
    ariaLabel: "Position",
    min: String(player.firstTick),
    max: String(player.lastTick),
  });
  position.oninput = () => player.seek(position.valueAsNumber);
  const speed = element(
    "select",
    { className: "small", ariaLabel: "Speed" },
    ...SPEEDS.map((value) => new Option(`${value}×`, String(value), false, value === 1)),
  );
  speed.onchange = () => (player.speed = Number(speed.value));
  const clock = element("span", { className: "code" });
  document.body.append(element("footer", { className: "bar bottom" }, toggle, position, clock, speed));

  return () => {
    const label = isRunning() ? "Pause" : "Play";
    // Replacing the text under a pressed mouse button would lose the click in some browsers.
    if (toggle.textContent !== label) toggle.textContent = label;
    position.valueAsNumber = player.tick;
    clock.textContent = `${Math.floor(player.time / 60)}:${String(Math.floor(player.time % 60)).padStart(2, "0")}`;
  };
}
