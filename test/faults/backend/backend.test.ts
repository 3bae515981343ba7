import { expect, test } from "vitest";
import { playBackendSeed } from "./scenario.ts";

const SEEDS = 60;

test("with a backend that is slow, fails and hangs, stored calls are delivered, and answers and finish run once", async () => {
  const tally = {};
  for (let seed = 0; seed < SEEDS; seed++) await playBackendSeed(seed, tally);

  // The checks mean little unless all of this really happened.
  const backend = ["backend slow", "backend fails", "backend hangs", "refused: busy", "calls tried again"];
  const outcomes = ["finished", "error", "abandoned"].map((outcome) => `outcome: ${outcome}`);
  for (const what of [...backend, ...outcomes, "crash", "failed write", "deploy", "answers", "signals that ran"])
    expect(tally[what], what).toBeGreaterThan(3);
});
