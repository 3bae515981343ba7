// The page around a replay: loading it, and the controls to play, pause, speed up and seek.
import { EdgetickError, type ReplayPlayer, type Rules, type View, playReplay } from "edgetick";
import { topBar } from "./bar.ts";
import { everyFrame } from "./canvas.ts";
import { EXAMPLES } from "./catalogue.ts";
import { button, clockText, dialog, element, link, messageOf } from "./dom.ts";
import { handOver, handedOver } from "./handoff.ts";
import { hrefOfGame } from "./links.ts";
import { makeClient } from "./player.ts";
import { resultDialog } from "./result.ts";

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8];
/** The games that have a viewer, under each name that the Worker serves them by. */
const VIEWABLE = EXAMPLES.filter(({ lacks }) => !lacks?.includes("replay")).flatMap(({ game: { name }, alsoOn }) =>
  alsoOn ? [name, `${name}-${alsoOn}`] : [name],
);

/** Plays the replay of the URL's `?code=`, or a chosen file. `start` returns the function that draws each frame. */
export function showReplay<R extends Rules>(
  rules: R,
  start: (player: ReplayPlayer<R>) => (view: View<R>) => void,
  scoreOf?: (view: View<R>, seat: number) => string | undefined,
): void {
  const { code, file } = Object.fromEntries(new URLSearchParams(location.search));
  const bar = topBar(document.title);
  const problem = element("p", { className: "problem", role: "alert" });
  const picker = element("input", { type: "file", ariaLabel: "Replay file" });
  const overlay = element("div", { className: "overlay" });
  const askForFile = (): void => overlay.replaceChildren(dialog("Open a replay", problem, picker));
  document.body.append(bar, overlay);

  function show(player: ReplayPlayer<R>): void {
    // The ticks before this one are the waiting room, where no game has been set out yet.
    player.seek(player.startTick);
    const draw = start(player);
    const controls = mountControls(player);
    let wasAtEnd: boolean | undefined;
    everyFrame(() => {
      const view = player.view();
      draw(view);
      controls.update();
      const isAtEnd = player.tick >= player.lastTick;
      if (isAtEnd === wasAtEnd) return;
      wasAtEnd = isAtEnd;
      overlay.replaceChildren();
      if (!isAtEnd || !player.result) return;
      const ways = [
        button("Watch again", controls.toggle, "primary"),
        button("Close", () => overlay.replaceChildren()),
      ];
      overlay.append(resultDialog(player.result, { seat: -1, scoreOf: (seat) => scoreOf?.(view, seat) }, ...ways));
    });
  }

  async function load(loading: Promise<Uint8Array | ArrayBuffer>): Promise<void> {
    const bytes = new Uint8Array(await loading);
    try {
      show(playReplay(rules, bytes) as ReplayPlayer<R>);
    } catch (error) {
      // Another example's replay goes to that example's viewer, which has its rules.
      const game = gameNeededBy(error);
      if (!game || game === rules.game.name || !VIEWABLE.includes(game)) throw error;
      await handOver(bytes);
      return location.replace(hrefOfGame(game, "replay.html", { file: "chosen" }));
    }
    const save = link("Save", URL.createObjectURL(new Blob([bytes])), "button small");
    save.download = `${rules.game.name}-${code ?? "match"}.replay`;
    bar.append(save);
  }

  function open(loading: Promise<Uint8Array | ArrayBuffer>): void {
    load(loading).catch((error: unknown) => {
      problem.textContent = messageOf(error);
      askForFile();
    });
  }

  picker.onchange = () => picker.files?.[0] && open(picker.files[0].arrayBuffer());
  if (code) open(makeClient().replay(rules, code));
  else if (file) open(handedOver());
  else askForFile();
}

function gameNeededBy(error: unknown): string | undefined {
  const isWrongRules = error instanceof EdgetickError && error.code === "wrong_rules";
  return isWrongRules ? (error.cause as { game: string } | undefined)?.game : undefined;
}

type Transport = Pick<
  ReplayPlayer,
  "play" | "pause" | "paused" | "seek" | "speed" | "tick" | "startTick" | "lastTick" | "time"
>;

function mountControls(player: Transport): { toggle(this: void): void; update(): void } {
  const isRunning = (): boolean => !player.paused && player.tick < player.lastTick;
  function toggle(): void {
    if (isRunning()) return player.pause();
    if (player.tick >= player.lastTick) player.seek(player.startTick);
    player.play();
  }
  const playButton = button("Pause", toggle, "small primary");
  const position = element("input", {
    type: "range",
    ariaLabel: "Position",
    min: String(player.startTick),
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
  document.body.append(element("footer", { className: "bar bottom" }, playButton, position, clock, speed));

  function update(): void {
    const label = isRunning() ? "Pause" : "Play";
    // Replacing the text under a pressed mouse button would lose the click in some browsers.
    if (playButton.textContent !== label) playButton.textContent = label;
    position.valueAsNumber = player.tick;
    clock.textContent = clockText(Math.floor(player.time));
  }
  return { toggle, update };
}
