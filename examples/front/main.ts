// The front page. It only reads lists: each way into a match is a link, which the game's own page follows.
import type { Game } from "edgetick";
import type { ListedMatch, Standing } from "edgetick/client";
import { EXAMPLES, type Example, exampleNamed } from "../common/catalogue.ts";
import { element, link, messageOf, nameTag } from "../common/dom.ts";
import { hrefOf } from "../common/enter.ts";
import { makeClient, playerName, savePlayerName } from "../common/player.ts";

const REFRESH_EVERY_MS = 3000;
const LIST_LENGTH = 10;
const PLACES = {
  edge: { label: "On the edge", about: "The server runs the match, so it can be ranked." },
  player: { label: "On a player", about: "One player's page runs it, and another takes over when they go." },
  mesh: { label: "As a mesh", about: "Players send their orders straight to each other." },
};

const ADDRESS_NOTICE = " Players learn each other's IP addresses.";

const client = makeClient();
const byId = (id: string): HTMLElement => document.getElementById(id)!;
const chosen = (): Example => exampleNamed(location.hash.slice(1).split("/")[0]!);
/** Where the chosen game is to run, as in #flag/player. Null is the edge. */
const chosenOn = (): "player" | "mesh" | null => {
  const { alsoOn } = chosen();
  return alsoOn && location.hash.endsWith(`/${alsoOn}`) ? alsoOn : null;
};
const pageOf = (page: string, query?: Record<string, string>): string =>
  hrefOf(`${chosen().game.name}/${page}`, query, chosenOn());
const note = (text: string): HTMLElement => element("span", { className: "muted" }, text);

function gameTile(example: Example): HTMLElement {
  const { game, title, about } = example;
  return element(
    "a",
    { href: `#${game.name}`, ariaCurrent: String(example === chosen()) },
    element("strong", {}, title),
    element("small", {}, `${game.mode} · ${game.seats.max} seats`),
    note(about),
  );
}

function placeChoices({ game, alsoOn }: Example): HTMLElement[] {
  if (!alsoOn) return [];
  const current = chosenOn() ?? "edge";
  const choice = (place: keyof typeof PLACES, href: string): HTMLElement =>
    element("a", { className: "button small", href, ariaCurrent: String(place === current) }, PLACES[place].label);
  const about = PLACES[current].about + (current === "edge" ? "" : ADDRESS_NOTICE);
  return [choice("edge", `#${game.name}`), choice(alsoOn, `#${game.name}/${alsoOn}`), note(about)];
}

function matchRow(game: Game, { code, hostName, players, openSeats, phase }: ListedMatch): HTMLElement {
  return element(
    "li",
    {},
    nameTag(hostName ?? code),
    note(`${players} of ${game.seats.max} · ${phase}`),
    openSeats > 0 && link("Join", pageOf("", { code }), "button small"),
    link("Watch", pageOf("", { watch: code }), "button small"),
  );
}

function standingRow({ rank, name, rating, wins, matches }: Standing): HTMLElement {
  return element(
    "li",
    {},
    `${rank}.`,
    nameTag(name),
    note(`won ${wins} of ${matches}`),
    element("b", {}, rating.toFixed(1)),
  );
}

/** Leaves an unchanged list alone, so that a refresh does not take the focus or a click. */
function fill(list: HTMLElement, rows: HTMLElement[]): void {
  const isSame = rows.length === list.children.length && rows.every((row, at) => row.isEqualNode(list.children[at]!));
  if (!isSame) list.replaceChildren(...rows);
}

async function refreshLists(): Promise<void> {
  const [{ game }, on, { hash }] = [chosen(), chosenOn(), location];
  const served = on ? { ...game, name: `${game.name}-${on}` } : game;
  try {
    const [matches, standings] = await Promise.all([
      client.list(served, { limit: LIST_LENGTH }),
      client.leaderboard(game, { limit: LIST_LENGTH }),
    ]);
    if (hash !== location.hash) return;
    fill(
      byId("matches"),
      matches.items.map((match) => matchRow(game, match)),
    );
    fill(byId("leaderboard"), standings.items.map(standingRow));
    byId("problem").textContent = "";
  } catch (error) {
    byId("problem").textContent = messageOf(error);
  }
}

function showChosenGame(): void {
  const { game, lacks = [], hasPractice, alsoOn } = chosen();
  const on = chosenOn();
  // A player's page could forge a result, so only the edge rates matches.
  const hidden = on ? [...lacks, "ranked", "standings"] : lacks;
  const links = {
    play: pageOf(""),
    invite: pageOf("", { create: "" }),
    host: pageOf("", { create: "public" }),
    ranked: pageOf("", { queue: "ranked" }),
    practice: `${game.name}/?practice`,
    replay: pageOf("replay.html"),
    playground: hrefOf("playground/", { game: game.name }, on),
  };
  for (const [id, href] of Object.entries(links)) byId(id).setAttribute("href", href);
  for (const id of [...Object.keys(links), "standings"]) byId(id).hidden = hidden.includes(id);
  byId("practice").hidden = !hasPractice;
  // The form goes to NAME/?code=..., and the server reads a code however it was typed.
  byId("join").setAttribute("action", `${game.name}/`);
  Object.assign(byId("on"), { value: on, disabled: !on });
  // Each place has codes of its own, and a friend who was told only the code may have chosen the wrong one.
  Object.assign(byId("or"), { value: on ? "edge" : alsoOn, disabled: !alsoOn });
  byId("places").replaceChildren(...placeChoices(chosen()));
  byId("games").replaceChildren(...EXAMPLES.map(gameTile));
  for (const id of ["matches", "leaderboard"]) byId(id).replaceChildren();
  void refreshLists();
}

const nameField = byId("name") as HTMLInputElement;
nameField.value = playerName();
nameField.oninput = () => savePlayerName(nameField.value);
addEventListener("hashchange", showChosenGame);
setInterval(() => document.hidden || void refreshLists(), REFRESH_EVERY_MS);
showChosenGame();
