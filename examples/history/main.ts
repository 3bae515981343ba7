// This player's past matches of one game: how each ended, what it did to their rating, and its replay.
import type { PastMatch, Standing } from "edgetick/client";
import { topBar } from "../common/bar.ts";
import { exampleNamed, servedGame } from "../common/catalogue.ts";
import { element, link, messageOf, nameTag } from "../common/dom.ts";
import { chosenPlace, hrefOf, pageGame } from "../common/links.ts";
import { makeClient } from "../common/player.ts";
import { signed } from "../common/result.ts";

/** An arena can hold 64. */
const NAMES_SHOWN = 6;

const example = exampleNamed(pageGame);
const client = makeClient();
const byId = (id: string): HTMLElement => document.getElementById(id)!;
const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
let cursor: string | null = null;

function placing({ rank, players }: PastMatch): string {
  if (rank === null) return "Not finished";
  if (rank > 1) return `Place ${rank} of ${players.length}`;
  return players.length > 1 && players.every((player) => player.rank === 1) ? "Draw" : "Won";
}

function matchRow(match: PastMatch): HTMLElement {
  const { code, endedAtMs, ratingChange, players } = match;
  const best = players.toSorted((a, b) => (a.rank ?? 0) - (b.rank ?? 0)).slice(0, NAMES_SHOWN);
  const names = best.flatMap(({ name }, index) => [index > 0 && ", ", nameTag(name)]);
  const others = players.length > best.length && ` and ${players.length - best.length} more`;
  const rating = ratingChange === null ? "not rated" : `rating ${signed(ratingChange)}`;
  const replay = hrefOf(`../${example.game.name}/replay.html`, { code });
  return element(
    "li",
    { className: placing(match) === "Won" ? "won" : "" },
    element(
      "div",
      {},
      element("p", {}, element("b", {}, placing(match)), ` · ${rating}`),
      element("p", { className: "muted" }, ...names, others),
      element("p", { className: "muted" }, dates.format(endedAtMs)),
    ),
    !example.lacks?.includes("replay") && link("Replay", replay, "button small"),
  );
}

function describe(standing: Standing | null): string {
  if (!standing) return byId("matches").hasChildNodes() ? "Finish a ranked match to get a rating." : "None yet.";
  const { rating, rank, wins, matches } = standing;
  return `Your rating is ${rating.toFixed(1)}, which is number ${rank}. You have won ${wins} of ${matches} ranked.`;
}

async function showNextPage(): Promise<void> {
  byId("more").hidden = true;
  try {
    const page = await client.history(servedGame(example, chosenPlace), { cursor });
    ({ cursor } = page);
    byId("matches").append(...page.items.map(matchRow));
    byId("standing").textContent = describe(page.standing);
    byId("problem").textContent = "";
  } catch (error) {
    byId("problem").textContent = messageOf(error);
  }
  byId("more").hidden = cursor === null;
}

document.querySelector("h1")!.textContent = `Your ${example.title} matches`;
document.body.append(topBar("History"));
byId("more").onclick = showNextPage;
void showNextPage();
