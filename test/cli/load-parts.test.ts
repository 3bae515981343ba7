// The parts of `edgetick load` that need no server, on virtual time.
import { estimateCost, simulate } from "edgetick/testing";
import { expect, test } from "vitest";
import { BotPolicy } from "../../src/cli/load/bot-policy.ts";
import { randomValue } from "../../src/cli/load/random-value.ts";
import { projectUsage } from "../../src/cli/load/usage.ts";
import { Stream, withConveniences } from "../../src/core/math/random.ts";
import { STRICT, pack } from "../../src/core/schema/pack.ts";
import { tagRules } from "../support/tag.ts";
import { duel, everything, fourInARow, peeking } from "./games/rules.ts";

function seeded() {
  const stream = new Stream([1]);
  return withConveniences(() => stream.fraction());
}

async function twoSeats(rules) {
  const sim = simulate(rules);
  const matches = [(await sim.join()).match, (await sim.join()).match];
  await sim.run(1000);
  return { sim, matches, policy: new BotPolicy(rules, 5, seeded()) };
}

test("the rules' bot plays a sealed round from a client", async () => {
  const { sim, matches, policy } = await twoSeats(duel);
  for (const match of matches) {
    const { commands } = policy.decide(match);
    expect(commands).toEqual([["play", { hand: 1 }]]);
    await sim.until(match.command(...commands[0]));
  }
  await sim.run(1000);
  expect(sim.result?.outcome).toBe("finished");
});

test("a bot that needs hidden state gives way to random inputs and presses, with the reason", async () => {
  const { matches, policy } = await twoSeats(peeking);
  const moves = Array.from({ length: 50 }, () => policy.decide(matches[0]));
  expect(policy.whyRandom).toContain("length");
  expect(new Set(moves.map(({ input }) => input.guess))).toEqual(new Set([0, 1, 2, 3]));
  expect(moves.flatMap(({ presses }) => presses)).toContain("fire");
});

test("random values are valid for every kind of field", () => {
  const random = seeded();
  const { type } = everything.game.layout.commands[0]!;
  const values = Array.from({ length: 500 }, () => randomValue(type, random, { seats: [0, 1], ids: [0, 7] }));
  expect(new Set(values.map((value) => JSON.stringify(pack(type, value, STRICT)))).size).toBe(500);
});

function projectedOverBilled(game, { usage, tick }) {
  const projected = projectUsage(game, {
    matchMs: usage.elapsedMs,
    matchTicks: tick,
    messagesUp: usage.messagesIn,
    bytesUp: usage.storedBytes,
    bytesDown: 0,
    playerMs: usage.joins * usage.elapsedMs,
    matches: { finished: 1 },
  });
  return estimateCost(projected).dollarsPerMatchHour / estimateCost(usage).dollarsPerMatchHour;
}

test("a ticking match's projected cost is within 5% of what the simulator bills", async () => {
  const rules = tagRules();
  const sim = simulate(rules);
  await sim.join();
  await sim.run(120_000);
  expect(projectedOverBilled(rules.game, sim)).toBeCloseTo(1, 1);
});

test("a run that is shorter than its matches is charged for matchmaking as if they lasted ten minutes", () => {
  const seen = { matchMs: 30_000, matchTicks: 900, messagesUp: 0, bytesUp: 100, bytesDown: 800, playerMs: 240_000 };
  const usage = projectUsage(tagRules().game, { ...seen, matches: { finished: 0 } });
  expect(usage).toMatchObject({ matches: 0.05, joins: 0.4, storedBytes: 200 });
});

test("a turn-based match's projected cost is within 25% of what the simulator bills", async () => {
  const sim = simulate(fourInARow);
  const players = [await sim.join(), await sim.join()];
  for (const [turn, column] of [..."010101101010232323323232"].entries()) {
    await sim.until(players[turn % 2]!.match.command("drop", { column: Number(column) }));
    await sim.run(1000);
  }
  const ratio = projectedOverBilled(fourInARow.game, sim);
  expect(Math.abs(ratio - 1)).toBeLessThan(0.25);
});
