// A player on recorded cellular links, who steers, presses and watches another player walk steadily by.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { defineGame, defineRules, t } from "edgetick";
import { simulate } from "edgetick/testing";
import { PACKET } from "../src/core/protocol/messages.ts";
import { decodePacket } from "../src/core/protocol/server-codec.ts";
import type { Simulator } from "../src/testing/simulate.ts";
import { SPEED, TICK_RATE, randomSteering } from "./live/constants.ts";
import { percentile, sum } from "./support/measure.ts";
import type { Settings } from "./support/settings.ts";
import { seeded } from "./workloads.ts";

const TRACES = ["TMobile-LTE-short", "Verizon-LTE-short"];
const BASE_RTT_MS = 60;
const PLAY_MS = 140_000;
/** Each run starts a little later, so that ticks and presses fall differently against the trace's stalls. */
const RUNS = 4;
const FRAME_MS = 1000 / 60;
const FRAMES_A_CHANGE = 15;
const FRAMES_A_PRESS = 22;
/** Presses take turns among these, which tells each from its neighbours: one comes round again only after 2.9 s. */
const KEYS = ["a", "b", "c", "d", "e", "f", "g", "h"] as const;
const WINDOW_TICKS = TICK_RATE;

type Key = (typeof KEYS)[number];
type Trace = { up: number[]; down: number[] };

const position = t.fixed(-65_536, 65_536, 1 / 16);
const game = defineGame({
  name: "cellular",
  tickRate: TICK_RATE,
  seats: { min: 1, max: 2 },
  state: {
    players: t.table({ x: position, y: position, mark: t.int(0, 1e6), keys: t.int(0, 255) }, { predict: "owner" }),
  },
  input: {
    move: t.stick(),
    mark: t.int(0, 1e6),
    ...(Object.fromEntries(KEYS.map((key) => [key, t.press()])) as Record<Key, ReturnType<typeof t.press>>),
  },
  control(world, input, ctx) {
    const me = world.players.of(ctx.seat);
    if (!me) return;
    me.x += input.move.x * SPEED * ctx.dt;
    me.y += input.move.y * SPEED * ctx.dt;
    me.mark = input.mark;
    me.keys = sum(KEYS.map((key, bit) => (input[key] ? 1 << bit : 0)));
  },
});

interface Press {
  arrivedInWindow: boolean;
  applied: number;
}

interface Outcome {
  readonly seatLost: boolean;
  readonly presses: readonly Press[];
  readonly delaysMs: readonly number[];
  readonly corrections: number;
  readonly frames: number;
  readonly frozenFrames: number;
}

async function play(trace: Trace, seed: number): Promise<Outcome> {
  const presses: Press[] = [];
  const latestOfKey: Press[] = [];
  const changedAtMs: number[] = [];
  const delaysMs: number[] = [];
  const pressesIn = (bits: number): Press[] => latestOfKey.filter((_, bit) => bits & (1 << bit));
  let left = false;
  const rules = defineRules(game, {
    join: (world, ctx) => void world.players.spawn({}, { owner: ctx.seat }),
    leave: () => void (left = true),
    step(world) {
      const { mark = 0, keys = 0 } = world.players.of(1) ?? {};
      // A change that a stall let the next one overtake has waited until now as well.
      while (delaysMs.length < mark) delaysMs.push(sim.now - changedAtMs[delaysMs.length]!);
      for (const press of pressesIn(keys)) press.applied++;
    },
  });
  const sim = simulate(rules, { seed });
  const walker = await sim.join({ rttMs: BASE_RTT_MS });
  walker.match.setInput({ move: { x: 1, y: 0 } });
  await sim.run(seed * 107);
  const { match } = await sim.join({ rttMs: BASE_RTT_MS, trace });
  await sim.run(1000);

  // The public API does not show when a message arrives, so this listens at the simulated object's socket.
  const { object } = sim as unknown as Simulator;
  const receive = object.receive.bind(object);
  object.receive = (socket, data) => {
    for (const input of data[0] === PACKET ? decodePacket(game.layout, data as Uint8Array).inputs : [])
      for (const press of pressesIn(input.presses)) press.arrivedInWindow ||= sim.tick + 1 - input.tick <= WINDOW_TICKS;
    receive(socket, data);
  };

  const random = seeded(seed);
  const correctionsBefore = match.stats.corrections;
  const frames = Math.round(PLAY_MS / FRAME_MS);
  let [frozenFrames, lastX] = [0, -Infinity];
  for (let frame = 0; frame < frames; frame++) {
    const x = match.view().players.of(walker.match.seat)?.x ?? lastX;
    if (x <= lastX) frozenFrames++;
    lastX = x;
    if (frame % FRAMES_A_CHANGE === 0)
      match.setInput({ move: randomSteering(random).move, mark: changedAtMs.push(sim.now) });
    if (frame % FRAMES_A_PRESS === 0) {
      const bit = presses.length % KEYS.length;
      presses.push((latestOfKey[bit] = { arrivedInWindow: false, applied: 0 }));
      match.press(KEYS[bit]!);
    }
    // Real frames drift against ticks.
    await sim.run(FRAME_MS * (0.99 + 0.02 * random()));
  }
  const corrections = match.stats.corrections - correctionsBefore;
  await sim.run(3000);
  return { seatLost: left || match.status !== "playing", presses, delaysMs, corrections, frames, frozenFrames };
}

function readTrace(data: string, name: string): Trace {
  const read = (direction: string): number[] =>
    readFileSync(join(data, "traces", `${name}.${direction}`), "utf8")
      .trim()
      .split("\n")
      .map(Number);
  return { up: read("up"), down: read("down") };
}

export async function run({ data }: Settings): Promise<void> {
  if (!data) {
    console.log(`This run was left out: give \`--data DIR\`, with ${TRACES.join(" and ")} (.up and .down) in`);
    console.log("DIR/traces. They were recorded by K. Winstein, A. Sivaraman and H. Balakrishnan (NSDI 2013), and are");
    console.log("published with Mahimahi, at github.com/ravinet/mahimahi.");
    return;
  }
  const columns: Record<string, string | number>[] = [];
  let faults = 0;
  for (const name of TRACES) {
    const trace = readTrace(data, name);
    const runs: Outcome[] = [];
    while (runs.length < RUNS) runs.push(await play(trace, runs.length + 1));
    const presses = runs.flatMap((one) => one.presses);
    const delaysMs = runs.flatMap((one) => one.delaysMs);
    const mustBeNone = {
      "Seats lost": runs.filter(({ seatLost }) => seatLost).length,
      "Presses doubled": presses.filter(({ applied }) => applied > 1).length,
      "Presses lost that arrived within 1 s": presses.filter((press) => press.arrivedInWindow && press.applied === 0)
        .length,
    };
    faults += sum(Object.values(mustBeNone));
    columns.push({
      ...mustBeNone,
      "Presses dropped for being later": `${presses.filter((press) => !press.arrivedInWindow && press.applied === 0).length} of ${presses.length}`,
      "Corrections a minute": ((sum(runs.map((one) => one.corrections)) * 60_000) / (RUNS * PLAY_MS)).toFixed(1),
      "Input delay, p50 (ms)": Math.round(percentile(delaysMs, 0.5)),
      "Input delay, p99 (ms)": Math.round(percentile(delaysMs, 0.99)),
      "Frames in which the other player froze": `${((100 * sum(runs.map((one) => one.frozenFrames))) / sum(runs.map((one) => one.frames))).toFixed(1)}%`,
    });
  }
  console.table(
    Object.keys(columns[0]!).map((measure) => ({
      Measure: measure,
      ...Object.fromEntries(TRACES.map((name, index) => [name, columns[index]![measure]])),
    })),
  );
  if (faults > 0) throw new Error("A seat or a press was lost, or a press was doubled.");
}
