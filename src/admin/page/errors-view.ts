import type { ErrorGroup } from "../answers.ts";
import { get } from "./api.ts";
import { type Child, h, update } from "./dom.ts";
import { plural, whole } from "./format.ts";
import type { View } from "./view.ts";
import { ago, badge, matchLink, muted, playersText, replayButton, table } from "./widgets.ts";

const REFRESH_MS = 10_000;

function groupCard({ id, game, call, message, stack, count, firstAtMs, recent }: ErrorGroup): Child {
  // A hook fails outside any tick, and often before its match is made, so it has no replay.
  const isHook = call?.endsWith("()");
  return h(
    "section",
    { class: "card", "data-key": id },
    h("h2", { class: "message" }, playersText(message)),
    h(
      "p",
      {},
      call === null ? badge("rules", "error") : badge(`${isHook ? "hook" : "call"} ${call}`, "waiting"),
      muted(` ${game} · ${plural(count, "time")} · first `, ago(firstAtMs)),
    ),
    stack !== "" && h("pre", { tabindex: 0, "aria-label": "Stack" }, stack),
    isHook
      ? h("p", {}, muted("A player was last turned away ", ago(recent[0]!.atMs)))
      : table(recent, ({ matchId }) => matchId, "", {
          Match: ({ code }) => matchLink(game, code),
          When: ({ atMs }) => ago(atMs),
          Tick: ({ tick }) => whole(tick),
          Actions: ({ code, matchId }) => h("div", { class: "actions" }, replayButton(game, code, matchId)),
        }),
  );
}

export function errorsView(): View {
  const list = h("div", {});
  const hint = muted("To repeat a rule's error: ", h("code", {}, "edgetick replay verify FILE --rules rules.ts"));
  return {
    title: "Errors",
    everyMs: REFRESH_MS,
    element: h("div", {}, h("div", { class: "heading" }, h("h1", {}, "Errors"), hint), list),
    async load() {
      const { items } = await get<{ items: ErrorGroup[] }>("errors");
      const none = h(
        "p",
        { class: "card empty", "data-key": "none" },
        "No rule has thrown and no call or hook has failed in 30 days.",
      );
      update(list, items.length > 0 ? items.map(groupCard) : none);
    },
  };
}
