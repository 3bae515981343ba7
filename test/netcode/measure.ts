// Ways of timing a simulated match from outside, as a player would feel it.
import { simulate } from "edgetick/testing";
import { SPEED, tagRules } from "../support/tag.ts";

export const TICK_MS = 1000 / 30;
export const seeds = (count) => Array.from({ length: count }, (_, index) => index + 1);

/** A match whose server notes when each `mark` input first takes effect, and where seat 0 is on each tick. */
export function timedMatch(seed, gameChanges = {}) {
  const appliedAt = new Map();
  const path = [];
  const step = (world) => {
    const first = world.players.of(0);
    if (!appliedAt.has(first.mark)) appliedAt.set(first.mark, sim.now);
    path.push([sim.now, first.x]);
  };
  const sim = simulate(tagRules(gameChanges, { step }), { seed });
  let mark = 0;

  /** The delays from `setInput` to the server, for inputs made at uneven moments over that long. */
  async function inputDelays(player, ms) {
    const sentAt = new Map();
    for (const end = sim.now + ms; sim.now < end; await sim.run(71)) {
      player.match.setInput({ mark: ++mark });
      sentAt.set(mark, sim.now);
    }
    await sim.run(player.link.rttMs / 2 + 200);
    return [...sentAt].map(([which, at]) => (appliedAt.get(which) ?? Infinity) - at);
  }

  /** How long ago the server had seat 0, who moves steadily right, where this viewer draws it now. */
  function drawnLateMs(viewer) {
    const [at, x] = path.at(-1);
    return sim.now - at + ((x - viewer.match.view().players.of(0).x) / SPEED) * 1000;
  }
  return { sim, inputDelays, drawnLateMs };
}

/** Calls `read` on every frame of a display, and returns what it gave. */
export async function film(sim, hertz, ms, read) {
  const frames = [];
  for (let frame = 0; frame < (ms * hertz) / 1000; frame++) {
    frames.push(read());
    await sim.run(1000 / hertz);
  }
  return frames;
}

export const stepsOf = (values) => values.slice(1).map((value, index) => value - values[index]);
export const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
export const ownX = ({ match }) => match.view().players.of(match.seat).x;
