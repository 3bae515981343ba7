// What players feel when a match on a player's page must move, and what such a match costs. All on virtual time.
import { defineRules } from "edgetick";
import { type Sim, type SimPlayer, estimateCost, simulate } from "edgetick/testing";
import { WORLD } from "./live/constants.ts";
import { walk } from "./live/games.ts";
import { median, verdict } from "./support/measure.ts";

const SEEDS = 40;
const LINK = { rttMs: 80, jitterMs: 5 };
/** The median of a confirmed write, as measured in production by others. */
const WRITE_MS = 30;
const COST_MINUTES = 10;

const rules = defineRules(walk, {
  topology: "player",
  join(world, ctx) {
    world.players.spawn({ x: WORLD / 2, y: WORLD / 2 }, { owner: ctx.seat });
  },
});

interface Table {
  readonly sim: Sim<typeof walk>;
  readonly players: SimPlayer<typeof walk>[];
}

interface Outcome {
  readonly pauseMs: number;
  readonly lostTicks: number;
}

async function seat(count: number, seed: number): Promise<Table> {
  const sim = simulate(rules, { seed });
  sim.faults.writeMs = WRITE_MS;
  const players = [];
  while (players.length < count) players.push(await sim.join(LINK));
  // Each seed meets the ticks, the heartbeats and the writes at another point.
  await sim.run(3000 + 37 * seed);
  if (players.some(({ match }) => match.topology.kind !== "player")) throw new Error("The match was not handed over.");
  return { sim, players };
}

/** The longest that any of `watchers` went without a snapshot, and the ticks that had been run and were run again. */
async function watch({ sim }: Table, watchers: Table["players"], act: () => unknown): Promise<Outcome> {
  let [pauseMs, lostTicks, highestTick] = [0, 0, sim.tick];
  for (const { match } of watchers) {
    let lastMs = sim.now;
    match.onSnapshot(() => {
      pauseMs = Math.max(pauseMs, sim.now - lastMs);
      lastMs = sim.now;
    });
  }
  const acting = act();
  for (let step = 0; step < 6000; step += 5) {
    highestTick = Math.max(highestTick, sim.tick);
    await sim.run(5);
    lostTicks = Math.max(lostTicks, highestTick - sim.tick);
  }
  await acting;
  if (watchers.some(({ match }) => match.status !== "playing")) throw new Error("A player did not play on.");
  return { pauseMs, lostTicks };
}

async function joinWithNoLink(table: Table): Promise<Outcome> {
  const { sim } = table;
  const [startMs, startTick] = [sim.now, sim.tick];
  const { match } = await sim.join({ ...LINK, direct: false });
  return { pauseMs: sim.now - startMs, lostTicks: Math.max(0, startTick - match.tick) };
}

const EVENTS: Record<string, { readonly play: (table: Table) => Promise<Outcome>; readonly limits?: Outcome }> = {
  "The authority vanishes": {
    play: (table) => watch(table, table.players.slice(1), () => table.players[0]!.crash()),
    limits: { pauseMs: 2000, lostTicks: 6 },
  },
  "It leaves": {
    play: (table) => watch(table, table.players.slice(1), () => table.players[0]!.match.leave()),
    limits: { pauseMs: 300, lostTicks: 0 },
  },
  "Its tab is hidden": {
    play: (table) => watch(table, table.players.slice(1), () => table.players[0]!.setTabHidden(true)),
  },
  "It vanishes with every page that could be its standby": {
    play: (table) =>
      watch(table, table.players.slice(3), () => table.players.slice(0, 3).forEach((one) => one.crash())),
  },
  "A player with no direct link joins: their wait": { play: joinWithNoLink, limits: { pauseMs: 5000, lostTicks: 0 } },
};

async function dollarsAnHour(): Promise<number> {
  const { sim, players } = await seat(8, 0);
  for (let step = 0; step < COST_MINUTES * 60 * 5; step++) {
    players.forEach(({ match }, index) => match.setInput({ move: { x: Math.sin(step + index), y: 0 } }));
    await sim.run(200);
  }
  return estimateCost({ ...sim.usage, matches: 0, joins: 0 }).dollarsPerMatchHour;
}

export async function run(): Promise<void> {
  const rows = [];
  for (const [name, { play, limits }] of Object.entries(EVENTS)) {
    const outcomes = [];
    for (let seed = 1; seed <= SEEDS; seed++) outcomes.push(await play(await seat(5, seed)));
    const pauses = outcomes.map(({ pauseMs }) => Math.round(pauseMs));
    const [pauseMs, lostTicks] = [Math.max(...pauses), Math.max(...outcomes.map((one) => one.lostTicks))];
    const isMet = limits && pauseMs <= limits.pauseMs && lostTicks <= limits.lostTicks;
    rows.push({
      Event: name,
      "Pause, median (ms)": median(pauses),
      "Worst (ms)": pauseMs,
      "Most ticks lost": lostTicks,
      Target: limits ? verdict(`${limits.pauseMs} ms, ${limits.lostTicks} ticks`, isMet!) : "",
    });
  }
  console.table(rows);
  const dollars = await dollarsAnHour();
  console.log(`A match-hour of eight players costs $${dollars.toFixed(5)} (${verdict("$0.0011", dollars <= 0.0011)}).`);
}
