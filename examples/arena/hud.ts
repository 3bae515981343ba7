// The clock, the scoreboard, the kill feed and the ship's gauges.
import type { ConfirmedWorld, View } from "edgetick";
import { clockText, element, nameTag } from "../common/dom.ts";
import { type Arena, DASH_TICKS, FULL_HEALTH, MAX_CHARGES } from "./game.ts";
import { DRAWN, type Source, colourOf, nameOf } from "./look.ts";

const BOARD_ROWS = 6;
const HEADINGS = ["", "Pilot", "Kills", "Deaths"];
const FEED_LINES = 5;
const FEED_MS = 6000;
const REFRESH_MS = 100;

export interface Hud {
  readonly root: HTMLElement;
  update(world: View<Arena>): void;
}

export function createHud(source: Source, followed: () => number): Hud {
  const clock = element("div", { className: "clock" });
  const board = element("ol", { className: "board", ariaLabel: "Scoreboard" });
  const headings = element("li", { className: "headings" }, ...HEADINGS.map((text) => element("span", {}, text)));
  const feed = element("ul", { className: "feed", ariaLabel: "Kill feed" });
  const banner = element("div", { className: "banner" });
  const respawn = element("p", { className: "respawn", role: "timer" });
  const gauges = element("div", { className: "gauges" });
  let refreshedAtMs = -Infinity;

  function tag(seat: number): HTMLElement {
    const name = nameTag(nameOf(source, seat));
    name.style.color = colourOf(seat, 72);
    return name;
  }

  source.on(
    "kill",
    ({ by, victim, weapon, streak }) => {
      const line = element("li", {}, tag(by), weapon === "rail" ? "railed" : "blasted", tag(victim));
      line.classList.toggle("mine", by === followed() || victim === followed());
      feed.append(line);
      if (feed.children.length > FEED_LINES) feed.firstChild!.remove();
      setTimeout(() => line.remove(), FEED_MS);
      // A new element starts the fade again.
      const announce = (...parts: (string | Node | false)[]): void =>
        banner.replaceChildren(element("p", {}, ...parts));
      if (victim === followed()) announce("Shot down by ", tag(by));
      if (by === followed()) announce("Shot down ", tag(victim), streak > 1 && ` · ${streak} in a row`);
    },
    DRAWN,
  );

  function boardRows(world: View<Arena>): HTMLElement[] {
    const order = [...world.scores].sort((a, b) => b.kills - a.kills || a.deaths - b.deaths);
    return order.flatMap(({ owner, kills, deaths }, place) => {
      const mine = owner === followed();
      if (place >= BOARD_ROWS && !mine) return [];
      const cells = [element("span", {}, `${place + 1}`), tag(owner!), element("b", {}, `${kills}`)];
      return element("li", { className: mine ? "mine" : "" }, ...cells, element("span", {}, `${deaths}`));
    });
  }

  function gaugeRows(world: View<Arena>): HTMLElement[] {
    const ship = world.ships.of(followed());
    if (!ship) return [];
    const health = gauge("Hull", ship.health / FULL_HEALTH);
    // An `ownerOnly` field is undefined for everyone else, and its type says so.
    if (ship.charges === undefined || ship.reload.dash === undefined) return [health];
    return [health, gauge("Rail", ship.charges / MAX_CHARGES), gauge("Dash", 1 - ship.reload.dash / DASH_TICKS)];
  }

  return {
    root: element("div", { className: "hud" }, clock, board, feed, banner, respawn, gauges),
    update(world) {
      if (performance.now() - refreshedAtMs < REFRESH_MS) return;
      refreshedAtMs = performance.now();
      const seconds = Math.max(0, Math.ceil(world.endsAt - source.time));
      clock.textContent = clockText(seconds);
      clock.classList.toggle("urgent", seconds <= 15);
      board.replaceChildren(headings, ...boardRows(world));
      const wait = (world.scores.of(followed())?.respawnsAt ?? 0) - source.time;
      const isDown = world.ships.of(followed())?.health === 0 && seconds > 0;
      respawn.textContent = isDown ? `Back in ${Math.max(1, Math.ceil(wait))}` : "";
      gauges.replaceChildren(...gaugeRows(world));
    },
  };
}

/** A seat's line in the result. */
export function scoreOf({ scores }: ConfirmedWorld<Arena> | View<Arena>, seat: number): string | undefined {
  const count = (amount: number, noun: string): string => `${amount} ${noun}${amount === 1 ? "" : "s"}`;
  const score = scores.of(seat);
  return score && `${count(score.kills, "kill")} · ${count(score.deaths, "death")}`;
}

function gauge(label: string, share: number): HTMLElement {
  const bar = element("i");
  bar.style.setProperty("--share", String(share));
  return element("div", { className: label.toLowerCase() }, label, bar);
}
