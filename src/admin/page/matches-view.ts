import type { MatchesAnswer } from "../routes/schemas.ts";
import { get } from "./api.ts";
import { h } from "./dom.ts";
import { duration } from "./format.ts";
import type { View, ViewContext } from "./view.ts";
import { Pager, badge, filter, matchLink, muted, playersText, setQuery, table } from "./widgets.ts";

/** Each refresh asks every shard of the index. */
const REFRESH_MS = 10_000;
const TYPING_PAUSE_MS = 250;
const PAGE_SIZE = 50;

export function matchesView(context: ViewContext): View {
  const { setup, query } = context;
  const pager = new Pager(
    (cursor) => get<MatchesAnswer>("matches", { ...Object.fromEntries(query), cursor, limit: PAGE_SIZE }),
    (items) =>
      table(
        items,
        ({ game, code }) => `${game}/${code}`,
        query.size > 0 ? "No live match fits." : "No match is live.",
        {
          Code: ({ game, code }) => matchLink(game, code),
          Game: ({ game }) => game,
          Phase: ({ phase }) => badge(phase),
          Kind: ({ kind, queue }) => [kind, queue !== null && muted(` ${queue}`)],
          Region: ({ region }) => region,
          Players: ({ players, spectators }) => [players, spectators > 0 && muted(` + ${spectators} watching`)],
          Host: ({ hostName }) => playersText(hostName),
          Age: ({ ageMs }) => duration(ageMs),
        },
      ),
  );
  let typing: number | undefined;
  const search = h("input", {
    type: "search",
    "aria-label": "Search matches",
    placeholder: "Search by code or player's name",
    maxlength: 200,
    value: query.get("search") ?? "",
    input() {
      clearTimeout(typing);
      typing = setTimeout(() => search.isConnected && setQuery(context, "search", search.value), TYPING_PAUSE_MS);
    },
  });
  const filters = [
    filter(
      context,
      "game",
      "All games",
      setup.games.map(({ name }) => name),
    ),
    filter(context, "phase", "All phases", ["waiting", "playing"]),
    filter(context, "kind", "All kinds", ["public", "private", "queue"]),
    filter(context, "region", "All regions", setup.regions),
  ];
  let loaded = query.toString();
  return {
    title: "Matches",
    everyMs: REFRESH_MS,
    element: h(
      "div",
      {},
      h("div", { class: "heading" }, h("h1", {}, "Live matches")),
      h("div", { class: "filters" }, search, filters),
      h("section", { class: "card" }, pager.element),
    ),
    load() {
      if (loaded !== query.toString()) pager.rewind();
      loaded = query.toString();
      return pager.load();
    },
  };
}
