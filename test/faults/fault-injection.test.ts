import { expect, test } from "vitest";
import { playSeed } from "./fault-injection.ts";

const SEEDS = 240;

test("through injected faults, clients converge and no command, seat, result, secret or replay is harmed", async () => {
  const tally = {};
  for (let seed = 0; seed < SEEDS; seed++) await playSeed(seed, tally);

  // The checks mean little unless all of this really happened.
  const modes = ["realtime", "lockstep", "turns"].flatMap((mode) =>
    ["lease", "alarm per tick", "engine"].map((kind) => `${mode}, ${kind}`),
  );
  const faults = ["restart", "failed write", "slow writes", "late alarms", "repeated alarms", "eviction", "deploy"];
  const people = ["stall", "loss", "cut", "join", "watch", "reload", "leave", "vanish", "grace period passed"];
  const checked = ["commands answered", "commands refused", "results announced", "own hidden texts seen"];
  for (const what of [...modes, ...faults, ...people, ...checked, "pieces", "ticks verified", "invariant checks"])
    expect(tally[what], what).toBeGreaterThan(5);
});

test("a seed plays the same faults every time", async () => {
  expect(await playSeed(7)).toEqual(await playSeed(7));
});
