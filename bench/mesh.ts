// How soon a press reaches another player in a mesh and over the edge, and what a change of members costs. All on virtual time.
import { defineGame, defineRules, t } from "edgetick";
import { type Sim, type SimPlayer, estimateCost, simulate } from "edgetick/testing";
import { median, verdict } from "./support/measure.ts";

const SEEDS = 10;
const PRESSES_A_SEED = 20;
const LINK = { rttMs: 300, peerRttMs: 20, jitterMs: 2 };
/** The median of a confirmed write, as measured in production by others. */
const WRITE_MS = 30;
const FRAME_MS = 1000 / 60;
const TARGET_MS = 150;
const COST_MINUTES = 1;

const game = defineGame({
  name: "duel",
  mode: "lockstep",
  seats: { min: 2, max: 8 },
  state: { shots: t.int(0, 1e6), x: t.int(-1e6, 1e6) },
  input: { move: t.int(-1, 1), fire: t.press() },
  control(world, { move, fire }) {
    world.x += move;
    if (fire) world.shots++;
  },
});

type Player = SimPlayer<typeof game>;

interface Table {
  readonly sim: Sim<typeof game>;
  readonly players: Player[];
}

async function seat(topology: "edge" | "mesh", count: number, seed: number, loss = 0): Promise<Table> {
  const sim = simulate(defineRules(game, { topology }), { seed });
  sim.faults.writeMs = WRITE_MS;
  const players = await Promise.all(Array.from({ length: count }, () => sim.join({ ...LINK, loss })));
  const isSettled = (): boolean => players.every(({ match }) => match.topology.kind === topology);
  for (let waitedMs = 0; waitedMs < 30_000 && !isSettled(); waitedMs += 500) await sim.run(500);
  // Each seed meets the ticks and the writes at another point.
  await sim.run(3000 + 37 * seed);
  if (!isSettled()) throw new Error("The match was not handed over.");
  return { sim, players };
}

/** The time from each press to the watcher's confirmed world, and the share of the watcher's frames that had no tick to draw. */
async function press({ sim, players: [presser, watcher] }: Table): Promise<{ delaysMs: number[]; frozen: number }> {
  const { match } = watcher!;
  const pressedAtMs: number[] = [];
  const delaysMs: number[] = [];
  let [frames, frozen] = [0, 0];
  match.onSnapshot(() => {
    while (delaysMs.length < match.confirmed.shots) delaysMs.push(sim.now - pressedAtMs[delaysMs.length]!);
  });
  for (const endMs = sim.now + 60_000; delaysMs.length < PRESSES_A_SEED && sim.now < endMs; frames++) {
    if (frames % 17 === 0 && pressedAtMs.length < PRESSES_A_SEED) {
      pressedAtMs.push(sim.now);
      presser!.match.press("fire");
    }
    await sim.run(FRAME_MS);
    match.view();
    if (match.stats.starved) frozen++;
  }
  return { delaysMs, frozen: frozen / frames };
}

async function delayRow(topology: "edge" | "mesh", count: number, loss: number): Promise<object> {
  const runs = [];
  for (let seed = 1; seed <= SEEDS; seed++) runs.push(await press(await seat(topology, count, seed, loss)));
  const delays = runs.flatMap(({ delaysMs }) => delaysMs.map(Math.round)).sort((a, b) => a - b);
  const worstMs = delays.at(-1)!;
  return {
    Topology: topology,
    Players: count,
    Loss: `${100 * loss}%`,
    "Median (ms)": median(delays),
    "p99 (ms)": delays[Math.floor(0.99 * delays.length)],
    "Worst (ms)": worstMs,
    "Frozen frames": `${((100 * runs.reduce((total, { frozen }) => total + frozen, 0)) / SEEDS).toFixed(2)}%`,
    Target: topology === "mesh" ? verdict(`${TARGET_MS} ms`, worstMs <= TARGET_MS) : "",
  };
}

const EVENTS: Record<string, (table: Table) => unknown> = {
  "A player joins": ({ sim }) => sim.join(LINK),
  "A player leaves": ({ players }) => players.pop()!.match.leave(),
  "A player vanishes": ({ players }) => players.pop()!.crash(),
};

/** The longest that a player who stays went without a tick, and how long the first of them was not in a mesh. */
async function disturb(table: Table, act: (table: Table) => unknown): Promise<{ pauseMs: number; awayMs: number }> {
  const { sim, players } = table;
  const startMs = sim.now;
  const acting = act(table);
  let [pauseMs, awayMs] = [0, Infinity];
  for (const { match } of players) {
    let lastMs = sim.now;
    match.onSnapshot(() => {
      pauseMs = Math.max(pauseMs, sim.now - lastMs);
      lastMs = sim.now;
    });
  }
  players[0]!.match.onTopology(({ kind }) => {
    if (kind === "mesh") awayMs = sim.now - startMs;
  });
  await acting;
  const isBack = (): boolean => awayMs < Infinity;
  while (!isBack() && sim.now < startMs + 30_000) await sim.run(500);
  await sim.run(500);
  return { pauseMs: Math.round(pauseMs), awayMs: Math.round(awayMs) };
}

async function dollarsAnHour(): Promise<number> {
  const { sim, players } = await seat("mesh", 8, 0);
  const before = sim.usage;
  for (let step = 0; step < COST_MINUTES * 60 * 5; step++) {
    players.forEach(({ match }, index) => match.setInput({ move: ((step + index) % 3) - 1 }));
    await sim.run(200);
  }
  const used = Object.entries(sim.usage).map(([key, value]) => [
    key,
    value - (before[key as keyof typeof before] ?? 0),
  ]);
  return estimateCost(Object.fromEntries(used)).dollarsPerMatchHour;
}

export async function run(): Promise<void> {
  const delays = [];
  for (const [count, loss] of [
    [4, 0],
    [4, 0.05],
    [8, 0.05],
  ] as const)
    for (const topology of ["mesh", "edge"] as const) delays.push(await delayRow(topology, count, loss));
  console.table(delays);
  const pauses = [];
  for (const [name, act] of Object.entries(EVENTS)) {
    const outcomes = [];
    for (let seed = 1; seed <= SEEDS; seed++) outcomes.push(await disturb(await seat("mesh", 4, seed), act));
    pauses.push({
      Event: name,
      "Pause, median (ms)": median(outcomes.map(({ pauseMs }) => pauseMs)),
      "Worst (ms)": Math.max(...outcomes.map(({ pauseMs }) => pauseMs)),
      "A mesh again after, median (ms)": median(outcomes.map(({ awayMs }) => awayMs)),
    });
  }
  console.table(pauses);
  const dollars = await dollarsAnHour();
  console.log(`A match-hour of eight players costs $${dollars.toFixed(5)} (${verdict("$0.0011", dollars <= 0.0011)}).`);
}
