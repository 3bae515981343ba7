// What a match is billed, from the simulator's count of alarms, rows, messages and bytes, and its matchmaking.
import { type Usage, estimateCost, simulate } from "edgetick/testing";
import { randomSteering } from "./live/constants.ts";
import { walkRules } from "./live/games.ts";
import { times, verdict } from "./support/measure.ts";
import { seeded } from "./workloads.ts";

const PLAYERS = 8;
const CHANGE_EVERY_MS = 250;
const PLAY_MS = 180_000;
const CONCURRENT_PLAYERS = 100_000;
/** An object that stays awake and does nothing else. */
const FLOOR = estimateCost({ alarms: 0, rowsWritten: 0, messagesIn: 0, awakeMs: 1, elapsedMs: 1 }).dollarsPerMatchHour;

async function play(alarmPerTick: boolean): Promise<Usage> {
  const sim = simulate(walkRules, { seed: 1, alarmPerTick });
  const random = seeded(1);
  const players = [];
  while (players.length < PLAYERS) players.push(await sim.join({ rttMs: 60, jitterMs: 10 }));
  while (sim.now < PLAY_MS) {
    for (const { match } of players) {
      match.setInput(randomSteering(random));
      await sim.run(CHANGE_EVERY_MS / PLAYERS);
    }
  }
  return sim.usage;
}

export async function run(): Promise<void> {
  const rows = [];
  const atScale = [];
  for (const alarmPerTick of [false, true]) {
    const usage = await play(alarmPerTick);
    const { dollarsPerMatchHour: dollars, freeHoursPerDay } = estimateCost(usage);
    const playDollars = estimateCost({ ...usage, matches: 0, joins: 0 }).dollarsPerMatchHour;
    const aSecond = (count: number): string => ((count * 1000) / usage.elapsedMs).toFixed(1);
    const clock = alarmPerTick ? "`alarmPerTick`" : "Lease (default)";
    const hourly = (dollars * CONCURRENT_PLAYERS) / PLAYERS;
    rows.push({
      Clock: clock,
      "Alarms / rows / messages in, a second": [usage.alarms, usage.rowsWritten, usage.messagesIn]
        .map(aSecond)
        .join(" / "),
      "A match-hour": `$${playDollars.toFixed(4)}`,
      "Times the floor": times(playDollars / FLOOR),
      Target: alarmPerTick ? "" : verdict("at most 2×", playDollars <= 2 * FLOOR),
      "With matchmaking every 3 minutes": `$${dollars.toFixed(4)}, ${times(dollars / FLOOR)}`,
      "Free hours a day": freeHoursPerDay.toFixed(1),
    });
    const money = (amount: number): string => `$${Math.round(amount).toLocaleString("en-US")}`;
    atScale.push({ Clock: clock, "An hour": money(hourly), "A month of 730 hours": money(hourly * 730) });
  }
  console.table(rows);
  console.log("The same for 100,000 players at once, in 12,500 matches, with matchmaking:");
  console.table(atScale);
}
