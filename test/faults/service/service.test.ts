import { expect, test } from "vitest";
import { PACES } from "./game.ts";
import { playSeed } from "./scenario.ts";

const SEEDS = 350;

test("through crashes and deploys, players are seated or told the truth, and keep their seats, cards and ratings", async () => {
  const tally = {};
  const failures = [];
  for (let seed = 0; seed < SEEDS; seed++)
    failures.push(...(await playSeed(seed, tally)).failures.map((failure) => ({ seed, ...failure })));
  expect(failures).toEqual([]);

  // The checks mean little unless all of this really happened.
  const happened = [
    ...PACES.map(([, { name }]) => `started: ${name}`),
    ...["create", "join", "quickPlay", "queue", "party", "watch", "rematch"].map((way) => `seated: ${way}`),
    ...["list", "reload", "second tab", "leave", "cancel while asking", "dead link", "cut link", "closed page"],
    ...["match crash", "Lobby or Ledger crash", "crash during a write", "match hibernation", "late alarms"]
      .concat("index crash", "immediate deploy", "deferred deploy")
      .map((fault) => `fault: ${fault}`),
    ...["match's write lost", "Lobby's or Ledger's write lost", "restart for a deploy"],
    ...[
      "a reload returns to the same seat",
      "a seat waits for its player",
      "a card that was seen stays",
      "a committed tick stands",
      "a loss never raises a rating",
      "no listing outlives its match",
      "the index agrees with each match",
      "every seat has its record",
      "no record outlives its match",
      "leave() frees the seat",
      "a turn's event arrives",
    ].map((check) => `checked: ${check}`),
  ];
  for (const what of happened) expect(tally[what], what).toBeGreaterThan(2);
});

test("a seed tells the same story every time, whatever was played before it", async () => {
  const stories = [];
  for (const seed of [3, 4, 5, 5, 4, 3]) stories.push((await playSeed(seed)).trace);
  expect(stories.slice(3)).toEqual(stories.slice(0, 3).toReversed());
});
