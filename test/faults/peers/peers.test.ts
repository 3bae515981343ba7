import { expect, test } from "vitest";
import { playPeerSeed } from "./scenario.ts";

const SEEDS = 18;

test("on a player's page and in a mesh, faults double nothing, and one lost page takes back no answer", async () => {
  const tally = {};
  for (let seed = 0; seed < SEEDS; seed++) await playPeerSeed(seed, tally);

  // The checks mean little unless all of this really happened.
  const shapes = ["player, realtime", "player, lockstep", "mesh, lockstep"];
  const moves = ["moves to player", "moves to a standby", "moves to mesh", "moves to the edge", "returns to pages"];
  const faults = ["crash", "cut", "stall", "reload", "anchor crashes", "anchor crashes in its next write"];
  const splits = ["partition between pages", "partition from the anchor", "two holders lost together"];
  const checked = ["commands answered", "commands refused", "press", "events heard", "invariant checks on a page"];
  for (const what of [...shapes, ...moves, ...faults, ...splits, ...checked, "forged datagrams"])
    expect(tally[what], what).toBeGreaterThan(0);
});

test("a mesh's only player is away while its term is stored, and comes back", () => playPeerSeed(101));

test("a page that leaves while it reconnects sends the anchor nothing before its hello", () => playPeerSeed(242));

test("a page joins a mesh from which a player has since been kicked", () => playPeerSeed(638));

test("a seed tells the same story every time", async () => {
  const stories = [[], []];
  for (const story of stories) await playPeerSeed(1, {}, (line) => story.push(line));
  expect(stories[0]).toEqual(stories[1]);
});
