// The score, the clock, the countdown, the fuel gauge and the news of a goal.
import type { ReplayPlayer, View } from "edgetick";
import { clockText, element, nameTag } from "../common/dom.ts";
import { type Pitch, TICK_RATE } from "./game.ts";

/** What a match and a replay have in common. */
export type Source = Pick<ReplayPlayer<Pitch>, "roster" | "tick" | "time" | "on"> & { readonly seat?: number };

export function nameOf({ roster }: Source, seat: number | null): string | undefined {
  return roster.find((entry) => entry.seat === seat)?.name;
}

function write(node: HTMLElement, text: string): void {
  if (node.textContent !== text) node.textContent = text;
}

/** Returns the function that brings it up to date. */
export function createHud(parent: HTMLElement, source: Source): (view: View<Pitch>) => void {
  const [red, clock, blue] = ["red", "clock", "blue"].map((className) => element("b", { className }));
  const call = element("h2");
  const credit = element("p");
  const fuel = element("div", { className: "fuel", ariaLabel: "Boost" });
  const scoreboard = element("div", { className: "score", ariaLabel: "Score" }, red, clock, blue);
  parent.append(scoreboard, element("div", { className: "call", role: "status" }, call, credit), fuel);

  source.on("goal", ({ team, scorer, speed }) => {
    credit.replaceChildren(nameTag(nameOf(source, scorer) ?? "Own goal"), ` · ${Math.round(speed * 3.6)} km/h`);
    credit.dataset.team = team;
  });

  return ({ phase, score, ticksLeft, kickOffTick, cars }) => {
    const seconds = Math.ceil(ticksLeft / TICK_RATE);
    const countdown = Math.ceil((kickOffTick - source.tick) / TICK_RATE);
    const kickOff = countdown > 0 ? String(countdown) : countdown === 0 && kickOffTick > 0 ? "Go!" : "";
    const me = cars.of(source.seat ?? -1);
    write(red!, String(score.red));
    write(blue!, String(score.blue));
    write(clock!, seconds === 0 && kickOffTick > 0 && score.red === score.blue ? "Next goal" : clockText(seconds));
    write(call, { play: kickOff, goal: "Goal!", replay: "Replay" }[phase]);
    parent.dataset.phase = phase;
    fuel.hidden = !me;
    fuel.style.setProperty("--share", String(me?.fuel ?? 0));
  };
}
