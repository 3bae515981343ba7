import type { InspectionAnswer } from "../routes/schemas.ts";
import { download, get, matchPath } from "./api.ts";
import { askBan, askEnd, askKick, askSignal } from "./dialogs.ts";
import { type Child, h, update } from "./dom.ts";
import { whole } from "./format.ts";
import { StateTree } from "./state-tree.ts";
import type { View, ViewContext } from "./view.ts";
import { ago, badge, button, card, facts, muted, playerLink, playersText, replayButton, table } from "./widgets.ts";

const REFRESH_MS = 2000;
/** Round trips from which a game of reflexes feels slow, and from which any game does. */
const SLOW_MS = 150;
const BAD_MS = 400;

function roundTrip({ rttMs }: InspectionAnswer["roster"][number]): Child {
  if (rttMs === null) return muted("–");
  return h(
    "span",
    { class: `rtt ${rttMs >= BAD_MS ? "bad" : rttMs >= SLOW_MS ? "slow" : "good"}` },
    `${whole(rttMs)} ms`,
  );
}

function factsOf(match: InspectionAnswer): Child {
  const { queue, region, tick, stats } = match;
  return facts({
    Kind: queue === null ? (match.public ? "public" : "private") : `queue ${queue}`,
    Region: region,
    Made: ago(stats.createdAtMs),
    "Runs on": { edge: "the edge", player: "a player's page", mesh: "a mesh" }[match.topology],
    [match.topology === "edge" ? "Tick" : "Last checkpoint"]: whole(tick),
    Spectators: stats.spectators,
    "Waiting calls": stats.waitingCalls,
  });
}

export function matchView({ setup, query, refresh }: ViewContext): View {
  const [game, code] = [query.get("game") ?? "", query.get("code") ?? ""];
  const path = matchPath(game, code);
  const signals = setup.games.find(({ name }) => name === game)?.signals ?? [];
  const tree = new StateTree(["world"]);
  const [top, stateActions] = [h("div", {}), h("div", { class: "actions" })];
  const state = h(
    "section",
    { class: "card", hidden: true },
    h("div", { class: "heading" }, h("h2", {}, "State"), stateActions),
    tree.element,
  );
  let isPaused = false;
  let hasEnded = false;

  function roster({ roster: seats, phase }: InspectionAnswer): Child {
    return table(seats, ({ seat, player }) => `${seat} ${player}`, "Nobody holds a seat.", {
      Player: ({ player, name, host }) => [
        player === null ? playersText(name) : playerLink(player, name),
        host && [" ", badge("host")],
      ],
      Seat: ({ seat, team }) => [seat, team !== null && muted(` ${team}`)],
      Link: ({ bot, connected }) => (bot ? badge("bot") : connected ? badge("connected") : badge("away")),
      "Round trip": roundTrip,
      Actions: ({ player, name }) =>
        player !== null &&
        h(
          "div",
          { class: "actions" },
          phase !== "ended" &&
            button("Kick", () => askKick(path, player, name).then(refresh), { "aria-label": `Kick ${name}` }),
          button("Ban", () => askBan(player, name).then(refresh), { "aria-label": `Ban ${name}` }),
        ),
    });
  }

  function togglePause(): void {
    isPaused = !isPaused;
    showStateActions();
    refresh();
  }

  function showStateActions(): void {
    update(
      stateActions,
      button("Freeze", togglePause, { "aria-pressed": String(isPaused) }),
      button("Download whole state", () => download(path, { whole: "true" }, `${game}-${code}.json`)),
    );
  }

  return {
    title: `${code} · ${game}`,
    element: h("div", {}, top, state),
    // A look keeps a match awake, which is billed, so an ended one is left alone.
    get everyMs() {
      return hasEnded ? undefined : REFRESH_MS;
    },
    async load() {
      const match = await get<InspectionAnswer>(path);
      const { world, secret, options, result } = match;
      hasEnded = match.phase === "ended";
      const actions = [
        !hasEnded && signals.length > 0 && button("Send a signal", () => askSignal(path, signals).then(refresh)),
        replayButton(game, match.code, match.matchId),
        !hasEnded && button("End match", () => askEnd(path, match.code).then(refresh), { class: "danger" }),
      ];
      const title = h("h1", {}, h("span", { class: "code" }, match.code), " ", muted(game), " ", badge(match.phase));
      update(
        top,
        h("div", { class: "heading" }, title, h("div", { class: "actions", "data-key": match.matchId }, actions)),
        h(
          "section",
          { class: "card" },
          factsOf(match),
          result && h("p", {}, badge(result.outcome), " ", playersText(result.reason)),
        ),
        card("Roster", roster(match)),
      );
      state.hidden = false;
      showStateActions();
      if (!isPaused) tree.show({ world, secret, options }, match.cuts);
    },
  };
}
