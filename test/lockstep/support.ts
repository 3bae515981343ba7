import { simulate } from "edgetick/testing";
import { expect } from "vitest";
import { plain, tagRules } from "../support/tag.ts";

export const lockstepTag = (gameChanges = {}, changes = {}) => tagRules({ mode: "lockstep", ...gameChanges }, changes);

/** A match under way. `troubles` gathers the server's log and every desync that a client reports. */
export async function started(rules, links = [{ rttMs: 60 }, { rttMs: 60 }]) {
  const troubles = [];
  const sim = simulate(rules, { seed: 1, log: (line) => troubles.push(line) });
  const watched = (player) => {
    player.match.onDesync((desync) => troubles.push(desync));
    return player;
  };
  const players = [];
  for (const link of links) players.push(watched(await sim.join(link)));
  await sim.run(1500);
  return { sim, players, troubles, watched };
}

/** Runs on until each client has confirmed the server's present tick, and compares the two worlds of that tick. */
export async function expectAgreement(sim, players) {
  const [tick, world] = [sim.tick + 6, new Map()];
  const seen = players.map(() => new Map());
  for (let ms = 0; ms < 800; ms += 5) {
    world.set(sim.tick, plain(sim.world));
    players.forEach(({ match }, index) => match.tick >= tick && seen[index].set(match.tick, match.confirmed));
    await sim.run(5);
  }
  for (const worlds of seen) {
    const [at, confirmed] = [...worlds].find(([one]) => world.has(one));
    expect(plain(confirmed)).toEqual(world.get(at));
  }
}

/** Draws at 60 Hz, and returns what `read` found in each view. */
export async function drawFor(sim, match, ms, read) {
  const values = [];
  for (let frame = 0; frame < (ms * 60) / 1000; frame++) {
    await sim.run(1000 / 60);
    values.push(read(match.view()));
  }
  return values;
}

export const stepsOf = (values) => values.slice(1).map((value, index) => value - values[index]);
