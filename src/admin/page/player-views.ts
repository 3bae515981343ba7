// The page that finds a player and lists the bans, and one player's page.
import type { HistoryPage, PastMatch } from "../../matchmaking/answers.ts";
import type { BansAnswer, PlayerAnswer } from "../routes/schemas.ts";
import { get } from "./api.ts";
import { auditPager } from "./audit-view.ts";
import { askBan, askErase, askUnban } from "./dialogs.ts";
import { type Child, h } from "./dom.ts";
import { moment, whole } from "./format.ts";
import { type View, type ViewContext, addressOf } from "./view.ts";
import { Pager, ago, badge, button, card, facts, matchLink, muted, playerLink, playersText, table } from "./widgets.ts";

const until = (untilMs: number | null): string => (untilMs === null ? "it is lifted" : moment(untilMs));

export function playersView(): View {
  const id = h("input", {
    type: "search",
    required: true,
    maxlength: 200,
    "aria-label": "Player's id",
    placeholder: "A player's id",
  });
  function submit(event: SubmitEvent): void {
    event.preventDefault();
    location.hash = addressOf("player", { id: id.value.trim() });
  }
  const bans = new Pager(
    (cursor) => get<BansAnswer>("bans", { cursor }),
    (items) =>
      table(items, ({ player }) => player, "Nobody is banned.", {
        Player: ({ player }) => playerLink(player),
        Reason: ({ reason }) => playersText(reason),
        Since: ({ sinceMs }) => moment(sinceMs),
        Until: ({ untilMs }) => until(untilMs),
      }),
  );
  const hint = muted("To find one by name, ", h("a", { href: addressOf("matches") }, "search the live matches"), ".");
  return {
    title: "Players",
    element: h(
      "div",
      {},
      h("div", { class: "heading" }, h("h1", {}, "Players"), hint),
      h("form", { class: "filters", submit }, id, h("button", { class: "primary" }, "Open")),
      card("Bans", bans.element),
    ),
    load: () => bans.load(),
  };
}

function pastMatches(game: string, items: readonly PastMatch[]): Child {
  return table(items, ({ code, endedAtMs }) => `${code} ${endedAtMs}`, "No past matches.", {
    Match: ({ code, queue }) => [matchLink(game, code), queue !== null && muted(` ${queue}`)],
    Ended: ({ endedAtMs }) => moment(endedAtMs),
    Outcome: ({ outcome }) => badge(outcome),
    Rank: ({ rank, players }) => rank !== null && `${rank} of ${players.length}`,
    Rating: ({ ratingChange: change }) => change !== null && `${change > 0 ? "+" : ""}${Number(change.toFixed(1))}`,
    Players: ({ players }) => players.map(({ name }, index) => [index > 0 && ", ", playersText(name)]),
  });
}

function gameCard(player: string, { game, standing, ...first }: PlayerAnswer["games"][number]): HTMLElement {
  const pager = new Pager(
    (cursor) => get<HistoryPage>("player/history", { player, game, cursor }),
    (items) => pastMatches(game, items),
  );
  pager.show(first);
  const rating =
    standing &&
    facts({
      Rating: standing.rating.toFixed(1),
      Rank: whole(standing.rank),
      "Rated matches": standing.matches,
      Wins: standing.wins,
    });
  return card(game, rating, pager.element);
}

export function playerView({ query, refresh }: ViewContext): View {
  const player = query.get("id") ?? "";
  const body = h("div", {});
  const audit = auditPager(player);
  return {
    title: "Player",
    element: body,
    async load() {
      const [{ ban, matches, games }] = await Promise.all([get<PlayerAnswer>("player", { player }), audit.load()]);
      const name = matches[0]?.name ?? games.find(({ standing }) => standing)?.standing?.name ?? player;
      const played = games.filter(({ items, standing }) => standing || items.length > 0);
      const actions = [
        ban
          ? button("Lift ban", () => askUnban(player, name).then(refresh))
          : button("Ban", () => askBan(player, name).then(refresh)),
        button("Erase", () => askErase(player, name).then(refresh), { class: "danger" }),
      ];
      const live = table(matches, ({ game, code }) => `${game}/${code}`, "They hold no seat.", {
        Match: ({ game, code }) => matchLink(game, code),
        Game: ({ game }) => game,
        Phase: ({ phase }) => badge(phase),
        Name: (match) => playersText(match.name),
        Made: ({ createdAtMs }) => ago(createdAtMs),
      });
      const banned = ban ? { "Banned until": until(ban.untilMs), Reason: playersText(ban.reason) } : {};
      body.replaceChildren(
        h(
          "div",
          { class: "heading" },
          h("h1", {}, playersText(name), ban && [" ", badge("banned", "error")]),
          h("div", { class: "actions" }, actions),
        ),
        h("section", { class: "card" }, facts({ Id: h("code", {}, playersText(player)), ...banned })),
        card("Live matches", live),
        ...played.map((game) => gameCard(player, game)),
        ...(played.length > 0 ? [] : [card("History", h("p", { class: "empty" }, "No past matches."))]),
        card("Audit log", audit.element),
      );
    },
  };
}
