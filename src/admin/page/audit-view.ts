import type { Page } from "../../matchmaking/answers.ts";
import type { AuditEntry } from "../answers.ts";
import { get } from "./api.ts";
import { h } from "./dom.ts";
import { moment } from "./format.ts";
import type { View } from "./view.ts";
import { Pager, badge, matchLink, muted, playerLink, playersText, table } from "./widgets.ts";

const PAGE_SIZE = 50;
const ABOUT_A_PLAYER: readonly AuditEntry["action"][] = ["kick", "ban", "unban", "forget"];

/** With a `player`, only the entries about them. */
export function auditPager(player?: string): Pager<AuditEntry> {
  return new Pager(
    (cursor) => get<Page<AuditEntry>>("audit", { player, cursor, limit: PAGE_SIZE }),
    (items) =>
      table(items, ({ atMs, action }) => `${atMs} ${action}`, "Nothing has been done yet.", {
        When: ({ atMs }) => h("time", { title: new Date(atMs).toISOString() }, moment(atMs)),
        Operator: ({ operator }) => playersText(operator),
        Action: ({ action }) => action,
        Match: ({ game, code }) => game !== null && code !== null && [matchLink(game, code), muted(` ${game}`)],
        Player: (entry) =>
          entry.player === null ? ABOUT_A_PLAYER.includes(entry.action) && muted("erased") : playerLink(entry.player),
        Detail: ({ detail }) => detail !== "" && playersText(detail),
        Outcome: ({ outcome }) => badge(outcome, outcome === "done" ? "connected" : "error"),
      }),
  );
}

export function auditView(): View {
  const pager = auditPager();
  return {
    title: "Audit log",
    element: h(
      "div",
      {},
      h("div", { class: "heading" }, h("h1", {}, "Audit log")),
      h("section", { class: "card" }, pager.element),
    ),
    load: () => pager.load(),
  };
}
