// A pass that was given can be used, and asking for it again holds no place for ever.
import { expect, test } from "vitest";
import { MAX_SPECTATORS } from "../../src/match/room/admission.ts";
import { tagRules } from "../support/tag.ts";
import { admit, codeOf, host, rawSocket } from "./support.ts";

const GAME = { tickRate: 5, seats: { min: 1, max: 2 } };
const QUEUE = { queue: { name: "ranked", seats: 2, rated: true } };
const players = (sim) => sim.object.call((match) => match.inside.room.people.map(({ player }) => player));
const watch = (sim, player) => sim.object.call((match) => match.watch(player, sim.now));

async function keepAsking(sim, ask, everyMs, forMs) {
  for (let ms = 0; ms < forMs; ms += everyMs) {
    codeOf(ask);
    await sim.run(everyMs);
  }
}

test.each([
  ["play", "auto", 5, 5000],
  ["play with a short grace period", "auto", 1, 1000],
  ["a waiting room", "host", undefined, 600_000],
])("a player who returns at the last moment of %s gets the seat", async (_, start, graceSeconds, keptMs) => {
  const sim = host(tagRules({ ...GAME, start }, { graceSeconds }));
  const [, late] = [await sim.join(), await sim.join()];
  late.match.disconnect();
  await sim.run(keptMs - 50);
  const [pass] = admit(sim, "Player 2");
  await sim.run(2000);
  await sim.restart();
  await sim.run(2000);
  expect([pass.returning, codeOf(() => admit(sim, "Stranger"))]).toEqual([true, "full"]);
  await sim.run(10_000);
  expect(rawSocket(sim).hello(pass.token).closed).toBeNull();
});

test("a dropped player who only asks for the seat loses it", async () => {
  const sim = host(tagRules({ ...GAME, seats: { min: 2, max: 2, dropIn: false } }, { graceSeconds: 5 }));
  const [, gone] = [await sim.join(), await sim.join()];
  gone.match.disconnect();
  await keepAsking(sim, () => admit(sim, "Player 2"), 1000, 30_000);
  expect([players(sim), codeOf(() => admit(sim, "Player 2"))]).toEqual([["Player 1"], "locked"]);
});

test.each([1000, 5000, 19_000, 20_100])("a seat that is asked for every %i ms and never used gives way", async (ms) => {
  const sim = host(tagRules({ ...GAME, start: "host" }));
  await sim.join();
  await keepAsking(sim, () => admit(sim, "Squatter"), ms, 45_000);
  admit(sim, "Squatter");
  await sim.run(100);
  await sim.evict();
  expect((await sim.join()).match.seat).toBe(1);
  expect(codeOf(() => admit(sim, "Squatter"))).toBe("full");
});

test("every pass that is given, however often it was asked for, is good for the next few seconds", async () => {
  for (let askedMs = 0; askedMs < 70_000; askedMs += 3500) {
    const sim = host(tagRules({ ...GAME, start: "host" }));
    await sim.join();
    const ask = () => [...admit(sim, "Bea"), watch(sim, "Fan")];
    await keepAsking(sim, ask, 3500, askedMs);
    const passes = ask();
    await sim.run(4900);
    expect(passes.map(({ token }) => rawSocket(sim).hello(token).closed)).toEqual([null, null]);
  }
});

test("no-shows cannot keep a room full by taking each other's seats, and it is listed as open", async () => {
  const sim = host(tagRules({ ...GAME, start: "host" }), {}, { public: true });
  await sim.join();
  await keepAsking(sim, () => ["A", "B"].map((player) => codeOf(() => admit(sim, player))), 1000, 90_000);
  expect(sim.neighbours.listing.openSeats).toBe(1);
  expect((await sim.join()).match.seat).toBe(1);
});

test("a no-show who then connects holds the seat like anyone else", async () => {
  const sim = host(tagRules({ ...GAME, start: "host" }));
  await sim.join();
  admit(sim, "Player 2");
  await sim.run(21_000);
  (await sim.join()).match.disconnect();
  await sim.run(10_000);
  expect(codeOf(() => admit(sim, "Stranger"))).toBe("full");
});

test("a spectator's place that is only asked for gives way", async () => {
  const sim = host(tagRules({ ...GAME, start: "host" }));
  await sim.join();
  const fans = Array.from({ length: MAX_SPECTATORS }, (_, count) => `Fan ${count}`);
  await keepAsking(sim, () => fans.map((fan) => watch(sim, fan)), 15_000, 45_000);
  expect((await sim.watch()).match.seat).toBe(-1);
});

test("in a queue's match, a pass given at the last moment can be used", async () => {
  const sim = host(tagRules({ ...GAME, seats: { min: 2, max: 2 } }), {}, QUEUE);
  admit(sim, "Player 1", "Player 2");
  const { match } = await sim.join();
  await sim.run(19_950 - sim.now);
  await sim.join({ rttMs: 400 });
  await sim.run(500);
  expect([match.status, match.roster.length]).toEqual(["playing", 2]);
});

test("a matched player who only asks delays the others by seconds", async () => {
  const sim = host(tagRules({ ...GAME, seats: { min: 2, max: 2 } }), {}, QUEUE);
  admit(sim, "Player 1", "Player 2");
  const { match } = await sim.join();
  const reclaim = () =>
    sim.object.call((it) => it.admit([{ player: "Player 2", name: "" }], sim.now, { by: "return" }));
  await keepAsking(sim, reclaim, 1000, 30_000);
  expect(match.result.reason).toBe("no_show");
});
