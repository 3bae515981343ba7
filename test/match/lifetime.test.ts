import { estimateCost } from "edgetick/testing";
import { expect, test } from "vitest";
import { tagRules } from "../support/tag.ts";
import { DAY_MS, ENDS_ON_REQUEST, HOUR_MS, MINUTE_MS, diceRules, host } from "./support.ts";

const FLOOR_DOLLARS = 0.00576;

test("eight players at 30 Hz who each change input four times a second cost at most twice the floor", async () => {
  const sim = host(tagRules());
  const players = [];
  while (players.length < 8) players.push(await sim.join({ rttMs: 60, jitterMs: 10 }));
  // Joining happens once, so it is left out of the rate.
  const joining = sim.usage;
  for (let change = 0; change < 8 * 4 * 30; change++) {
    players[change % 8].match.setInput({ move: { x: Math.cos(change), y: Math.sin(change) } });
    await sim.run(1000 / 32);
  }
  const usage = Object.fromEntries(Object.entries(sim.usage).map(([meter, used]) => [meter, used - joining[meter]]));
  const { dollarsPerMatchHour } = estimateCost(usage);
  expect(usage.messagesIn).toBeGreaterThan(8 * 4 * 29);
  expect(dollarsPerMatchHour).toBeGreaterThan(FLOOR_DOLLARS);
  expect(dollarsPerMatchHour).toBeLessThanOrEqual(2 * FLOOR_DOLLARS);
});

test("each meter is priced as Cloudflare prices it, and the scarcest sets the free hours", () => {
  const idle = { alarms: 0, rowsWritten: 0, messagesIn: 0, awakeMs: 0, elapsedMs: HOUR_MS };
  const cost = (usage) => Object.values(estimateCost({ ...idle, ...usage })).map((value) => +value.toPrecision(4));
  expect(cost({ awakeMs: HOUR_MS })).toEqual([FLOOR_DOLLARS, 28.21]);
  expect(cost({ alarms: 1e6 })).toEqual([0.15, 0.1]);
  expect(cost({ messagesIn: 20e6 })).toEqual([0.15, 0.1]);
  expect(cost({ rowsWritten: 2e6, alarms: 2e5, elapsedMs: 2 * HOUR_MS })).toEqual([1.015, 0.1]);
  expect(() => cost({ elapsedMs: 0 })).toThrow("elapsedMs");
  expect(cost({ rowsRead: 1e9 })).toEqual([1, 0.005]);
  expect(cost({ storedBytes: 30e9 })).toEqual([1.4, 0.02381]);
  expect(estimateCost({ ...idle, storedBytes: 1e9, replayKeepDays: 30 }).dollarsPerMatchHour).toBeCloseTo(0.2);
  expect(cost({ matches: 1e3, joins: 2e3 })).toEqual([0.04783, 2.5]);
  expect(cost({ indexUpdates: 1e6 })).toEqual([2.153, 0.05]);
});

test("a match is billed while it ticks or waits for a write, and not while it is idle in memory", async () => {
  const ticking = host(tagRules());
  await ticking.join();
  await ticking.run(1000);
  const before = ticking.usage.awakeMs;
  await ticking.run(20_000);
  expect(ticking.usage.awakeMs - before).toBeCloseTo(20_000);

  const sim = host(diceRules());
  const [ada] = [await sim.join(), await sim.join()];
  await sim.run(MINUTE_MS);
  const idle = sim.usage;
  sim.faults.writeMs = 300;
  await sim.until(ada.match.command("roll"));
  await sim.run(9_000);
  expect(sim.object.match).not.toBeNull();
  expect(sim.usage.awakeMs - idle.awakeMs).toBeGreaterThanOrEqual(300);
  expect(sim.usage.awakeMs - idle.awakeMs).toBeLessThan(1_000);
  expect(sim.usage.rowsRead).toBeGreaterThan(idle.rowsRead);
  expect(sim.usage).toMatchObject({ matches: 1, joins: 2 });
  expect(sim.usage.storedBytes).toBeGreaterThanOrEqual(sim.storedBytes);
});

/** Closes every page for good without giving up its seat, which a new version does. */
async function desert(sim, rules) {
  await sim.restart(rules);
  await sim.run(2000);
}

test.each([false, true])(
  "an abandoned match stops, ends and deletes itself (alarmPerTick %s)",
  async (alarmPerTick) => {
    const sim = host(tagRules(), { alarmPerTick });
    const ada = await sim.join();
    await sim.run(2000);
    ada.link.cut(Infinity);
    await sim.run(100);
    const { tick, usage } = sim;
    await sim.run(2 * MINUTE_MS);
    ada.match.leave();
    expect([sim.tick, sim.result.outcome, sim.object.match]).toEqual([tick, "abandoned", null]);
    await sim.run(6 * DAY_MS);
    expect(sim.storedBytes).toBeGreaterThan(0);
    await sim.run(2 * DAY_MS);
    expect([sim.storedBytes, sim.alarmAt, sim.object.match]).toEqual([0, null, null]);
    expect(sim.usage.alarms - usage.alarms).toBeLessThanOrEqual(4);
  },
);

test("a match that crashes with nobody to come back still deletes itself", async () => {
  const sim = host(tagRules());
  const ada = await sim.join();
  await sim.run(2000);
  await sim.restart();
  ada.match.leave();
  await sim.run(8 * DAY_MS);
  expect([sim.storedBytes, sim.alarmAt]).toEqual([0, null]);
});

test("a match that nobody ever joins is gone in minutes, and reports nothing", async () => {
  const sim = host(tagRules());
  await sim.run(3 * MINUTE_MS);
  expect([sim.storedBytes, sim.alarmAt, sim.neighbours.reports]).toEqual([0, null, []]);
  await expect(sim.join()).rejects.toMatchObject({ code: "not_found" });
});

test("a spectator alone keeps nothing ticking", async () => {
  const sim = host(tagRules());
  const ada = await sim.join();
  const { match } = await sim.watch();
  ada.match.leave();
  await sim.run(100);
  const { tick } = sim;
  await sim.run(2 * MINUTE_MS);
  expect([sim.tick, match.result.outcome]).toEqual([tick, "abandoned"]);
});

test("a match that is still being played expires after twelve hours", async () => {
  const sim = host(tagRules({ tickRate: 2 }));
  const ada = await sim.join();
  // The lease runs out, and so the hours pass with no ticks to pay for.
  await sim.run(10);
  sim.faults.alarmDelayMs = Infinity;
  await sim.run(12 * HOUR_MS - MINUTE_MS);
  sim.faults.alarmDelayMs = 0;
  await sim.run(MINUTE_MS - 1000);
  expect([ada.match.status, ada.match.tick > 250]).toEqual(["playing", true]);
  await sim.run(2000);
  expect(ada.match.result).toMatchObject({ outcome: "expired", ranks: [] });
});

test("a turn-based match is given up after a month unopened, and expires after a year in any case", async () => {
  const quiet = (version) => diceRules({ version, seats: { min: 1, max: 2 } }, { timers: { tooSlow: () => {} } });
  const [unopened, visited] = [host(quiet(1)), host(quiet(1))];
  await unopened.join();
  await desert(unopened, quiet(2));
  await unopened.run(31 * DAY_MS);
  expect(unopened.result.outcome).toBe("abandoned");

  const ada = await visited.join();
  for (let visit = 1; visited.result === null; visit++) {
    await ada.rejoin();
    await desert(visited, quiet(visit + 1));
    await visited.run(23 * DAY_MS);
  }
  expect([visited.result.outcome, Math.round(visited.now / DAY_MS)]).toEqual(["expired", 368]);
});

async function finished(origin, failedReports = 0) {
  const sim = host(tagRules({ teams: ["red", "blue"] }, ENDS_ON_REQUEST), {}, origin);
  const [ada, bea, cy] = [
    await sim.join({ name: "Ada" }),
    await sim.join({ name: "Bea" }),
    await sim.join({ name: "Cy" }),
  ];
  sim.neighbours.failedReports = failedReports;
  cy.match.leave();
  await sim.run(100);
  await sim.until(bea.match.command("say", { text: "end" }));
  await sim.run(10);
  return { sim, ada, bea };
}

test("a report ranks the players, with those who left last", async () => {
  const { sim } = await finished({ queue: { name: "ranked", seats: 4, rated: true } });
  expect(sim.neighbours.reports).toMatchObject([{ game: "tag", queue: "ranked", rated: true, outcome: "finished" }]);
  expect(sim.neighbours.reports[0].players).toEqual([
    { player: "Player 2", name: "Bea", team: "blue", rank: 1, left: false },
    { player: "Player 1", name: "Ada", team: "red", rank: 2, left: false },
    { player: "Player 3", name: "Cy", team: "red", rank: 3, left: true },
  ]);
});

test("a finished match lets its players go, and leaves no alarm but its own clean-up", async () => {
  const { sim, ada } = await finished({});
  await sim.run(6 * MINUTE_MS);
  expect([ada.match.status, sim.object.match, Math.round(sim.alarmAt / DAY_MS)]).toEqual(["ended", null, 7]);
  expect(sim.neighbours.reports).toMatchObject([{ rated: false, queue: null }]);
});

test("an undelivered result is retried ever more slowly, through restarts, until it is taken", async () => {
  const { sim } = await finished({}, Infinity);
  await sim.run(HOUR_MS);
  await sim.restart();
  await sim.run(9 * DAY_MS);
  const attempts = sim.neighbours.reports.length;
  expect(attempts).toBeGreaterThan(9 * 24);
  expect(attempts).toBeLessThan(9 * 24 + 15);
  sim.neighbours.failedReports = 0;
  await sim.run(DAY_MS);
  expect(sim.neighbours.reports).toEqual(Array(attempts + 1).fill(sim.neighbours.reports[0]));
  expect(sim.storedBytes).toBe(0);
});

test("a result that can never be delivered does not keep its match for ever", async () => {
  const { sim } = await finished({}, Infinity);
  await sim.run(31 * DAY_MS);
  expect([sim.storedBytes, sim.alarmAt]).toEqual([0, null]);
});

test("a crash between storing a result and reporting it loses no report", async () => {
  const sim = host(tagRules({}, ENDS_ON_REQUEST));
  const ada = await sim.join();
  await sim.run(500);
  sim.faults.writeMs = 400;
  ada.match.command("say", { text: "end" }).catch(() => {});
  await sim.run(200);
  sim.object.crash(true);
  ada.match.leave();
  expect(sim.neighbours.reports).toEqual([]);
  await sim.run(5000);
  expect(sim.neighbours.reports).toMatchObject([{ reason: "Said so." }]);
});
