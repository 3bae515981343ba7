import { verifyReplay } from "edgetick/testing";
import { expect } from "vitest";
import { checkInvariants } from "../../src/match/check-invariants.ts";
import { Simulator } from "../../src/testing/simulate.ts";
import { tagRules } from "../support/tag.ts";

export const carriedRules = (gameChanges = {}, changes = {}) =>
  tagRules(gameChanges, { topology: "player", ...changes });

/** A simulator that checks the anchor after every event, and keeps its log. */
export function watchedSim(rules = carriedRules(), options = {}, origin = {}) {
  const log = [];
  const sim = Object.assign(new Simulator(rules, { log: (line) => log.push(line), ...options }, origin), {
    log,
    rules,
  });
  sim.object.afterEvent = (match) => checkInvariants(match.inside);
  return sim;
}

/** That many players, settled on the first one's page. */
export async function carriedMatch(count, { rules = carriedRules(), link = { rttMs: 80 }, ...options } = {}) {
  const sim = watchedSim(rules, options);
  const players = [];
  for (let seat = 0; seat < count; seat++) players.push(await sim.join(link));
  await sim.run(3000);
  for (const { match } of players) expect(match.topology).toEqual({ kind: "player", seat: 0 });
  return { sim, players };
}

/** Records when each snapshot came, and its tick. */
export function watchSnapshots(sim, { match }) {
  const seen = [];
  match.onSnapshot(() => seen.push({ atMs: sim.now, tick: match.tick }));
  return {
    get longestGapMs() {
      return Math.max(...seen.map(({ atMs }, index) => (seen[index + 1]?.atMs ?? sim.now) - atMs));
    },
    get wentBack() {
      return seen.some(({ tick }, index) => tick < (seen[index - 1]?.tick ?? 0));
    },
  };
}

export function expectReplayVerifies(sim) {
  expect(verifyReplay(sim.rules, sim.replay())).toMatchObject({ ok: true });
}
