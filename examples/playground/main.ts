// Several clients of one match, side by side. Each is the game's own page in a frame, with its own player and socket.
import { topBar } from "../common/bar.ts";
import { EXAMPLES, exampleNamed } from "../common/catalogue.ts";
import { button, element } from "../common/dom.ts";
import { hrefOf } from "../common/links.ts";

/** Every frame runs a whole client and draws it, all on one thread. */
const MAX_FRAMES = 8;

const query = new URLSearchParams(location.search);
const { game } = exampleNamed(query.get("game"));
/** A letter for each frame after the first: "p" for a player, "s" for a spectator. A new match reloads this page. */
let guests = (query.get("frames") ?? "p").slice(0, MAX_FRAMES - 1);
const frames = document.querySelector("main")!;
const adders = [adder("player", "p"), adder("spectator", "s")];
/** The first frame makes the match, so there is no code until it has entered. */
let code: string | undefined;

function adder(role: string, letter: string): HTMLButtonElement {
  function add(): void {
    guests += letter;
    history.replaceState(null, "", hrefOf("", { game: game.name, frames: guests }));
    addGuest(letter);
  }
  return Object.assign(button(`+ ${role}`, add, "small"), { ariaLabel: `Add a ${role}` });
}

function addGuest(letter: string): void {
  if (letter === "s") addFrame("Spectator", { watch: code! });
  else addFrame("Player", { code: code! });
}

function addFrame(role: string, fields: Record<string, string>): void {
  const name = `${role} ${frames.children.length + 1}`;
  const frame = element("iframe", { name, title: name, src: hrefOf(`../${game.name}/`, fields) });
  frame.addEventListener("entered", (event) => {
    const isFirst = code === undefined;
    // A rematch has a new code.
    code = (event as CustomEvent<string>).detail;
    if (isFirst) for (const letter of guests) addGuest(letter);
  });
  frame.onload = () => {
    for (const type of ["focus", "blur"])
      frame.contentWindow!.addEventListener(type, () => frame.classList.toggle("focused", type === "focus"));
  };
  frames.append(frame);
  for (const one of adders) one.disabled = code === undefined || frames.children.length >= MAX_FRAMES;
}

const picker = element(
  "select",
  { className: "small", ariaLabel: "Game", onchange: () => location.assign(`?game=${picker.value}`) },
  ...EXAMPLES.map((example) => new Option(example.title, example.game.name, false, example.game === game)),
);
document.body.append(topBar("Playground. Click a client to give it the keyboard.", picker, ...adders));
addFrame("Player", { create: "" });
