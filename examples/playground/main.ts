// Several clients of one match, side by side. Each is the game's own page in a frame, with its own player and socket.
import { EXAMPLES, exampleNamed } from "../common/catalogue.ts";
import { button, element, topBar } from "../common/dom.ts";
import { hrefOf } from "../common/enter.ts";

/** Every frame runs a whole client and draws it, all on one thread. */
const MAX_FRAMES = 8;

const { game } = exampleNamed(new URLSearchParams(location.search).get("game"));
const frames = document.querySelector("main")!;
const addPlayer = button("Add a player", () => addFrame("Player", { code: code! }), "small");
const addSpectator = button("Add a spectator", () => addFrame("Spectator", { watch: code! }), "small");
/** The first frame makes the match, so there is no code until it has entered. */
let code: string | undefined;

function addFrame(role: string, query: Record<string, string>): void {
  const name = `${role} ${frames.children.length + 1}`;
  const frame = element("iframe", { name, title: name, src: hrefOf(`../${game.name}/`, query) });
  frame.addEventListener("entered", (event) => {
    const isFirst = code === undefined;
    // A rematch has a new code.
    code = (event as CustomEvent<string>).detail;
    if (isFirst) addFrame("Player", { code });
  });
  frame.onload = () => {
    for (const type of ["focus", "blur"])
      frame.contentWindow!.addEventListener(type, () => frame.classList.toggle("focused", type === "focus"));
  };
  frames.append(frame);
  addPlayer.disabled = addSpectator.disabled = code === undefined || frames.children.length >= MAX_FRAMES;
}

const picker = element(
  "select",
  { className: "small", ariaLabel: "Game", onchange: () => location.assign(`?game=${picker.value}`) },
  ...EXAMPLES.map((example) => new Option(example.title, example.game.name, false, example.game === game)),
);
document.body.append(topBar("Playground. Click a client to give it the keyboard.", picker, addPlayer, addSpectator));
addFrame("Player", { create: "" });
