import type { Metrics, Point } from "../answers.ts";
import { get } from "./api.ts";
import { Chart } from "./chart.ts";
import { h } from "./dom.ts";
import { dollars, duration, whole } from "./format.ts";
import type { View, ViewContext } from "./view.ts";
import { filter } from "./widgets.ts";

/** The finest step is a minute, but the counts of now are live. */
const REFRESH_MS = 20_000;

export function overviewView(context: ViewContext): View {
  const { setup, query } = context;
  const charts = {
    players: new Chart("Players", whole),
    matches: new Chart("Matches", whole),
    waits: new Chart("Queue waits", duration),
    cost: new Chart("Estimated cost", dollars),
  };
  const filters = [
    filter(
      context,
      "game",
      "All games",
      setup.games.map(({ name }) => name),
    ),
    filter(context, "range", "hour", ["day", "week", "month"]),
  ];
  return {
    title: "Overview",
    everyMs: REFRESH_MS,
    element: h(
      "div",
      {},
      h("div", { class: "heading" }, h("h1", {}, "Overview"), h("div", { class: "actions" }, filters)),
      h(
        "div",
        { class: "charts" },
        Object.values(charts).map(({ element }) => element),
      ),
      h(
        "p",
        { class: "muted" },
        "Cost is what matches and matchmaking used, at the paid plan's prices and before its allowance. It is not a bill.",
      ),
    ),
    async load() {
      const range = query.get("range") ?? "hour";
      const { now, stepMs, points } = await get<Metrics>("metrics", { game: query.get("game"), range });
      const times = points.map(({ atMs }) => atMs);
      const line = (label: string, key: keyof Point): { label: string; values: (number | null)[] } => ({
        label,
        values: points.map((point) => point[key]),
      });
      const lastWaitMs = points.findLast(({ meanWaitMs }) => meanWaitMs !== null)?.meanWaitMs;
      const spent = points.reduce((total, point) => total + point.dollars, 0);
      charts.players.show(`${whole(now.players)} now`, times, [line("players", "players")]);
      charts.matches.show(`${whole(now.matches)} live`, times, [line("matches", "matches")]);
      charts.waits.show(typeof lastWaitMs === "number" ? `${duration(lastWaitMs)} lately` : "None", times, [
        line("longest", "longestWaitMs"),
        line("mean", "meanWaitMs"),
      ]);
      charts.cost.show(`${dollars(spent)} in the last ${range}`, times, [line(`in ${duration(stepMs)}`, "dollars")]);
    },
  };
}
