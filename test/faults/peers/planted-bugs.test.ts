import { expect, onTestFinished, test } from "vitest";
import { BUGS, plant } from "./bugs.ts";
import { playPeerSeed } from "./scenario.ts";

/** A change to the product or the simulation moves what a seed does, so a bug may take this many more to show. */
const MAX_SEEDS = 150;

test.each(BUGS)("the peer simulation's check of %s can fail", async (check: string, firstSeed, ...bug) => {
  onTestFinished(plant(...bug));
  const failed = ` ms: ${check}: `;
  let message = "";
  for (let seed = firstSeed; seed < firstSeed + MAX_SEEDS && !message.includes(failed); seed++)
    await playPeerSeed(seed).catch((error) => (message = error.message));
  expect(message).toContain(failed);
});
