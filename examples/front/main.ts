// The front page. It only reads lists: each way into a match is a link, which the game's own page follows.
import type { Game } from "edgetick";
import type { ListedMatch, Standing } from "edgetick/client";
import { EXAMPLES, type Example, exampleNamed } from "../common/catalogue.ts";
import { element, link, messageOf, nameTag } from "../common/dom.ts";
import { makeClient, playerName, savePlayerName } from "../common/player.ts";

const REFRESH_EVERY_MS = 3000;
const LIST_LENGTH = 10;

const client = makeClient();
const byId = (id: string): HTMLElement => document.getElementById(id)!;
const chosen = (): Example => exampleNamed(location.hash.slice(1));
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

function matchRow(game: Game, { code, hostName, players, openSeats, phase }: ListedMatch): HTMLElement {
  return element(
    "li",
    {},
    nameTag(hostName ?? code),
    note(`${players} of ${game.seats.max} · ${phase}`),
    openSeats > 0 && link("Join", `${game.name}/?code=${code}`, "button small"),
    link("Watch", `${game.name}/?watch=${code}`, "button small"),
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
  const { game } = chosen();
  try {
    const [matches, standings] = await Promise.all([
      client.list(game, { limit: LIST_LENGTH }),
      client.leaderboard(game, { limit: LIST_LENGTH }),
    ]);
    if (game !== chosen().game) return;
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
  const { game, lacks = [], hasPractice } = chosen();
  const { name } = game;
  const links = {
    play: `${name}/`,
    invite: `${name}/?create`,
    host: `${name}/?create=public`,
    ranked: `${name}/?queue=ranked`,
    practice: `${name}/?practice`,
    replay: `${name}/replay.html`,
    playground: `playground/?game=${name}`,
  };
  for (const [id, href] of Object.entries(links)) byId(id).setAttribute("href", href);
  for (const id of [...Object.keys(links), "standings"]) byId(id).hidden = lacks.includes(id);
  byId("practice").hidden = !hasPractice;
  // The form goes to NAME/?code=..., and the server reads a code however it was typed.
  byId("join").setAttribute("action", links.play);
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
