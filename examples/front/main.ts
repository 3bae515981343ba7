// The front page. It joins nothing: each way into a match is a link, which the game's own page follows.
import type { Game } from "edgetick";
import type { ListedMatch, Standing } from "edgetick/client";
import { EXAMPLES, type Example, exampleNamed, servedGame } from "../common/catalogue.ts";
import { element, keyed, link, messageOf, nameTag, patch } from "../common/dom.ts";
import { ADDRESS_NOTICE, findCode, hrefOf, hrefOfGame } from "../common/links.ts";
import { makeClient, playerName, savePlayerName } from "../common/player.ts";

const REFRESH_EVERY_MS = 3000;
const LIST_LENGTH = 10;
const PLACES = {
  edge: { label: "On the edge", about: "The server runs the match, so it can be ranked." },
  player: { label: "On a player", about: "One player's page runs it, and another takes over when they go." },
  mesh: { label: "As a mesh", about: "Players send their orders straight to each other." },
};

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
  const about = PLACES[current].about + (current === "edge" ? "" : ` ${ADDRESS_NOTICE}`);
  return [choice("edge", `#${game.name}`), choice(alsoOn, `#${game.name}/${alsoOn}`), note(about)];
}

function matchRow(game: Game, { code, hostName, players, openSeats, phase }: ListedMatch): HTMLElement {
  const item = element(
    "li",
    {},
    nameTag(hostName ?? code),
    note(`${players} of ${game.seats.max} · ${phase}`),
    openSeats > 0 && keyed("join", link("Join", pageOf("", { code }), "button small")),
    link("Watch", pageOf("", { watch: code }), "button small"),
  );
  return keyed(code, item);
}

function standingRow({ rank, name, rating, wins, matches }: Standing, isMe: boolean): HTMLElement {
  return element(
    "li",
    { className: isMe ? "mine" : "" },
    `${rank}.`,
    nameTag(name),
    note(`${isMe ? "you · " : ""}won ${wins} of ${matches}`),
    element("b", {}, rating.toFixed(1)),
  );
}

/** The best players, and then this player if they are not among them. A row holds no id, so it is known by its figures. */
function leaderboardRows(best: readonly Standing[], own: Standing | null): HTMLElement[] {
  const mine = best.find(
    ({ rank, name, matches }) => rank === own?.rank && name === own.name && matches === own.matches,
  );
  const rows = best.map((standing) => standingRow(standing, standing === mine));
  return own && !mine ? [...rows, standingRow(own, true)] : rows;
}

async function refreshLists(): Promise<void> {
  const [example, { hash }] = [chosen(), location];
  const { game } = example;
  try {
    const [matches, best] = await Promise.all([
      client.list(servedGame(example, chosenOn()), { limit: LIST_LENGTH }),
      client.leaderboard(game, { limit: LIST_LENGTH }),
    ]);
    const own = best.items.length > 0 ? (await client.history(game, { limit: 1 })).standing : null;
    if (hash !== location.hash) return;
    patch(
      byId("matches"),
      matches.items.map((match) => matchRow(game, match)),
    );
    patch(byId("leaderboard"), leaderboardRows(best.items, own));
    byId("problem").textContent = "";
  } catch (error) {
    byId("problem").textContent = messageOf(error);
  }
}

/** A code finds its own game, whichever is chosen here. The server reads it however it was typed. */
async function joinByCode(event: Event): Promise<void> {
  event.preventDefault();
  byId("code-problem").textContent = "";
  try {
    const { game, code } = await findCode((byId("code") as HTMLInputElement).value);
    location.assign(hrefOfGame(game, "", { code }));
  } catch (error) {
    byId("code-problem").textContent = messageOf(error);
  }
}

function showChosenGame(): void {
  const { game, about, lacks = [], hasPractice } = chosen();
  const on = chosenOn();
  // A player's page could forge a result, so only the edge rates matches.
  const hidden = on ? [...lacks, "ranked", "standings"] : lacks;
  const links = {
    play: pageOf(""),
    invite: pageOf("", { create: "", start: "host" }),
    host: pageOf("", { create: "public" }),
    ranked: pageOf("", { queue: "ranked" }),
    practice: `${game.name}/?practice`,
    replay: pageOf("replay.html"),
    history: hrefOf("history/", { game: game.name }, on),
    playground: hrefOf("playground/", { game: game.name }, on),
  };
  for (const [id, href] of Object.entries(links)) byId(id).setAttribute("href", href);
  for (const id of [...Object.keys(links), "standings"]) byId(id).hidden = hidden.includes(id);
  byId("practice").hidden = !hasPractice;
  byId("about").textContent = about;
  patch(byId("places"), placeChoices(chosen()));
  patch(byId("games"), EXAMPLES.map(gameTile));
  for (const id of ["matches", "leaderboard"]) byId(id).replaceChildren();
  void refreshLists();
}

const nameField = byId("name") as HTMLInputElement;
nameField.value = playerName();
nameField.oninput = () => savePlayerName(nameField.value);
byId("join").onsubmit = joinByCode;
addEventListener("hashchange", showChosenGame);
setInterval(() => document.hidden || void refreshLists(), REFRESH_EVERY_MS);
showChosenGame();
