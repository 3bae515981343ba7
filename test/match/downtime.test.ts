import { expect, test } from "vitest";
import { VirtualClock } from "../../src/testing/virtual-clock.ts";
import { VirtualNeighbours } from "../../src/testing/virtual-neighbours.ts";
import { VirtualObject } from "../../src/testing/virtual-object.ts";
import { tagRules } from "../support/tag.ts";
import { MINUTE_MS, TURN_SECONDS, admit, diceRules, host, stored } from "./support.ts";

const SLOW = { tickRate: 5 };
const TURN_MS = TURN_SECONDS * 1000;

/** No socket and no alarm reaches the match for that long. */
async function goDown(sim, players, ms) {
  sim.faults.alarmDelayMs = Infinity;
  await sim.restart();
  for (const { link } of players) link.cut(ms);
  await sim.run(ms);
  sim.faults.alarmDelayMs = 0;
}

async function pair(rules) {
  const sim = host(rules);
  const players = [await sim.join({ rttMs: 20 }), await sim.join({ rttMs: 300 })];
  await sim.run(3000);
  return { sim, players, ada: players[0], bo: players[1] };
}

const seatsOf = (sim) => stored(sim).room.seats.length;

test.each([5000, 27_900, 32_000, 5 * MINUTE_MS])("a second crash of %i ms costs no seat", async (ms) => {
  for (const away of [[1], [0, 1]]) {
    const { sim, players } = await pair(tagRules(SLOW));
    await sim.restart();
    for (const index of away) players[index].link.cut(2000);
    sim.object.call(() => {});
    await sim.run(1800);
    await goDown(sim, players, ms);
    await sim.run(15_000);
    expect(players.map(({ match }) => match.status)).toEqual(["playing", "playing"]);
  }
});

test("a dropped player's grace period does not run while the server is down, and runs out after", async () => {
  const { sim, ada, bo } = await pair(tagRules(SLOW));
  bo.link.cut(60 * MINUTE_MS);
  await sim.run(5000);
  await goDown(sim, [ada], MINUTE_MS);
  await sim.run(24_000);
  expect(seatsOf(sim)).toBe(2);
  await sim.run(3000);
  expect(seatsOf(sim)).toBe(1);
});

test("a pass that was given before the server went down can be used after", async () => {
  const sim = host(tagRules(SLOW));
  admit(sim, "Ada");
  await sim.run(100);
  await goDown(sim, [], MINUTE_MS);
  await sim.run(9000);
  expect(seatsOf(sim)).toBe(1);
  await sim.run(2000);
  expect(seatsOf(sim)).toBe(0);
});

test("an outage that cuts nobody off, and ends before a pass is due, adds no time to it", async () => {
  const sim = host(tagRules(SLOW));
  admit(sim, "Ada");
  await sim.run(100);
  await goDown(sim, [], 19_000);
  await sim.run(800);
  expect(seatsOf(sim)).toBe(1);
  await sim.run(200);
  expect(seatsOf(sim)).toBe(0);
});

test("a seat expires in the end, though every alarm is late", async () => {
  const { sim, players } = await pair(tagRules(SLOW));
  for (const { link } of players) link.cut(60 * MINUTE_MS);
  sim.faults.alarmDelayMs = 20_000;
  await sim.run(4 * MINUTE_MS);
  expect(seatsOf(sim)).toBe(0);
});

test("after a crash, an overdue timer leaves 10 s to move, and the countdown shows it", async () => {
  const { sim, players, ada } = await pair(diceRules());
  await sim.run(TURN_MS - 20_000);
  await goDown(sim, players, 20_000);
  await sim.run(7000);
  expect([ada.match.status, sim.world.rolls]).toEqual(["playing", []]);
  expect(TURN_SECONDS - ada.match.time).toBeCloseTo(3, 0);
  await sim.until(ada.match.command("roll"));
  expect(sim.world.rolls[0]).toBeGreaterThan(0);
});

test.each([
  ["has run out", 30_000],
  ["is about to run out", 16_500],
])("a timer that %s at the restart waits 10 s for a player who does not return, and no longer", async (_, downMs) => {
  const { sim, players, ada } = await pair(diceRules());
  await sim.run(TURN_MS - 20_000);
  await goDown(sim, players, downMs);
  ada.link.cut(60 * MINUTE_MS);
  sim.object.call(() => {});
  await sim.run(9900);
  expect(sim.world.rolls).toEqual([]);
  await sim.run(200);
  expect(sim.world.rolls).toEqual([0]);
});

test("a deploy that wakes a hibernating match gives its players 10 s to reload, for their seats and their turn", async () => {
  const { sim } = await pair(diceRules({}, { graceSeconds: 2 }));
  await sim.run(TURN_MS - 20_000);
  expect(sim.object.match).toBeNull();
  sim.object.rules = diceRules({ version: 2 }, { graceSeconds: 2 });
  await sim.run(17_000 + 9000);
  expect([seatsOf(sim), sim.world.rolls]).toEqual([2, []]);
  await sim.run(2000);
  expect(seatsOf(sim)).toBe(0);
});

test("a quick restart does not move a timer", async () => {
  const { sim } = await pair(diceRules());
  await sim.run(TURN_MS - 8000);
  await sim.restart();
  await sim.run(5100);
  expect(sim.world.rolls).toEqual([0]);
});

test.each([true, false])("hibernation and a late alarm are no crash (connected: %s)", async (isConnected) => {
  const { sim, players } = await pair(diceRules());
  if (!isConnected) for (const { link } of players) link.cut(600 * MINUTE_MS);
  await sim.run(MINUTE_MS);
  sim.faults.alarmDelayMs = 40_000;
  await sim.run(TURN_MS - MINUTE_MS + 38_000);
  expect(sim.world.rolls).toEqual([0]);
});

test("a lone player is not welcomed back until that is stored, or a crash would leave no sign of them", async () => {
  const { sim, players, ada } = await pair(diceRules());
  for (const { match } of players) match.disconnect();
  await sim.run(MINUTE_MS);
  sim.faults.writeMs = 500;
  await ada.rejoin();
  expect(stored(sim).room.seats[0].awaySinceMs).toBeNull();
});

test("a player who came back just before a crash gets the whole grace period again, though others were connected", async () => {
  const { sim, players, bo } = await pair(tagRules(SLOW));
  bo.match.disconnect();
  await sim.run(25_000);
  const back = await bo.rejoin({ rttMs: 0 });
  await goDown(sim, [...players, back], 5000);
  back.link.cut(60 * MINUTE_MS);
  await sim.run(29_000);
  expect(seatsOf(sim)).toBe(2);
});

test("the others play on while a return is stored, and a reload that storage never saw waits for no write", async () => {
  const { sim, ada, bo } = await pair(tagRules({ tickRate: 20 }));
  bo.match.disconnect();
  await sim.run(2000);
  sim.faults.writeMs = 500;
  const [startMs, { tick }] = [sim.now, ada.match];
  const back = await bo.rejoin({ rttMs: 0 });
  expect(sim.now - startMs).toBeGreaterThanOrEqual(500);
  expect(ada.match.tick - tick).toBeGreaterThanOrEqual(9);
  const reloadMs = sim.now;
  await back.rejoin();
  expect(sim.now - reloadMs).toBeLessThan(100);
});

test.each([
  ["returns within 10 s keeps the turn", 5000, 0],
  ["stays away is replaced after 10 s", 60 * MINUTE_MS, 1],
])("where bots take over, a player whom a crash cut off and who %s", async (_, lateMs, rolls) => {
  const bot = (world, ctx) => {
    if (world.turn === ctx.seat) ctx.command("roll");
  };
  const { sim, players, ada, bo } = await pair(diceRules({}, { bot, bots: { takeOver: true } }));
  await goDown(sim, players, 5000);
  ada.link.cut(lateMs);
  sim.object.call(() => {});
  await sim.run(9900);
  expect([sim.world.rolls, bo.match.roster[0].bot]).toEqual([[], false]);
  await sim.run(2000);
  expect(sim.world.rolls).toHaveLength(rolls);
});

test.each([3000, 9000, 30_000])("a second crash of %i ms, before anyone is back, gives the 10 s again", async (ms) => {
  const { sim, players } = await pair(diceRules());
  await sim.run(TURN_MS - 20_000);
  for (const downMs of [30_000, ms]) {
    await goDown(sim, players, downMs);
    for (const { link } of players) link.cut(60 * MINUTE_MS);
    sim.object.call(() => {});
    await sim.run(100);
  }
  await sim.run(9800);
  expect(sim.world.rolls).toEqual([]);
  await sim.run(200);
  expect(sim.world.rolls).toEqual([0]);
});

test("a second crash, before anyone is back, takes nothing from the grace period", async () => {
  const { sim, players } = await pair(tagRules(SLOW));
  for (const { link } of players) link.stall(60 * MINUTE_MS);
  await sim.restart();
  sim.object.call(() => {});
  await sim.run(1000);
  await goDown(sim, [], 20_000);
  sim.object.call(() => {});
  await sim.run(28_000);
  expect(seatsOf(sim)).toBe(2);
  await sim.run(3000);
  expect(seatsOf(sim)).toBe(0);
});

test("a timer that runs out as a seat expires sees that the player has gone", async () => {
  const timers = { tooSlow: (_world, _payload, ctx) => ctx.end({ winner: ctx.roster[0].seat }) };
  const { sim, players, ada } = await pair(diceRules({}, { graceSeconds: 5, timers }));
  await sim.run(TURN_MS - 10_000);
  await goDown(sim, players, 10_000);
  ada.link.cut(60 * MINUTE_MS);
  await sim.run(MINUTE_MS);
  expect(sim.neighbours.reports[0].players).toMatchObject([{ rank: 1, left: false }, { left: true }]);
});

test("a match is not listed until it is stored", () => {
  const clock = new VirtualClock();
  const neighbours = new VirtualNeighbours();
  const init = { id: "a", code: "AAAAAA", key: [1], options: {}, public: true, region: "local", queue: null };
  const settings = { replayKeepMs: 0, entropy: () => 1 };
  const object = new VirtualObject(clock, tagRules(), settings, expect.fail, neighbours);
  object.create(init);
  object.call((match) => match.admit([{ player: "Ada", name: "Ada" }], 0));
  expect(neighbours.listing).toBeNull();
  while (!neighbours.listing && clock.runNext());
  expect([neighbours.listing.players, object.rows.size]).toEqual([1, 1]);
});

/** A public waiting room of a turn-based game, which keeps Ada's seat and has nothing to wake for. */
async function desertedRoom() {
  const sim = host(diceRules({ start: "host" }), {}, { public: true });
  (await sim.join()).match.disconnect();
  await sim.run(5 * MINUTE_MS);
  expect(sim.neighbours.listing).toMatchObject({ players: 1, deserted: true });
  return sim;
}

test("a join that a crash takes back was never listed", async () => {
  const sim = await desertedRoom();
  sim.faults.writeMs = 40;
  admit(sim, "Bo");
  sim.object.crash();
  await sim.run(5 * MINUTE_MS);
  expect([seatsOf(sim), sim.neighbours.listing]).toMatchObject([1, { players: 1, deserted: true }]);
});

test("a leave that is stored just before a crash is listed within a minute", async () => {
  const sim = await desertedRoom();
  const bo = await sim.join({ player: "Bo" });
  await sim.run(MINUTE_MS);
  bo.crash();
  sim.faults.writeMs = 40;
  sim.object.call((match) => match.operate(sim.now).kick("Bo", ""));
  expect(sim.neighbours.listing.players).toBe(2);
  sim.object.crash(true);
  await sim.run(MINUTE_MS + 1000);
  expect(sim.neighbours.listing).toMatchObject({ players: 1, deserted: true });
});
