// A player on a lossy link, who steers, presses and watches the others, over WebSocket and over datagrams.
import { defineGame, defineRules, t } from "edgetick";
import { type Link, simulate } from "edgetick/testing";
import { joinDirectly } from "../test/peer/play/over-channels.ts";
import { SPEED, TICK_RATE, randomSteering } from "./live/constants.ts";
import { sum } from "./support/measure.ts";
import { seeded } from "./workloads.ts";

const RTT_MS = 150;
const SEEDS = 20;
const PLAY_MS = 30_000;
const FRAME_MS = 1000 / 60;
const FRAMES_A_CHANGE = 15;
const FRAMES_A_PRESS = 22;
/** With the two who play, these make a match of eight. */
const WANDERERS = 6;

type Mode = "realtime" | "lockstep";
type Loss = Partial<Pick<Link, "loss" | "lossBurstMs">>;

const CASES: readonly (readonly [name: string, mode: Mode, loss: Loss])[] = [
  ["No loss", "realtime", {}],
  ["5% loss", "realtime", { loss: 0.05 }],
  ["5% in bursts of 50 ms", "realtime", { loss: 0.05, lossBurstMs: 50 }],
  ["20% loss", "realtime", { loss: 0.2 }],
  ["Lockstep, 5% loss", "lockstep", { loss: 0.05 }],
];

interface Outcome {
  readonly frozen: number;
  readonly delayMs: number;
  readonly corrections: number;
  readonly down: number;
  readonly up: number;
  readonly miscounted: number;
}

async function play(mode: Mode, loss: Loss, isDirect: boolean, seed: number): Promise<Outcome> {
  const position = t.fixed(-65_536, 65_536, 1 / 16);
  const velocity = t.fixed(-SPEED, SPEED, 1);
  const game = defineGame({
    name: "datagrams",
    mode,
    tickRate: TICK_RATE,
    seats: { min: 1, max: 2 },
    state: {
      players: t.table({ x: position, y: position, shots: t.int(0, 9999) }, { predict: "owner" }),
      wanderers: t.table({ x: position, y: position, vx: velocity, vy: velocity }),
    },
    input: { move: t.stick(), fire: t.press() },
    events: { fired: { seat: t.seat() } },
    control(world, { move, fire }, ctx) {
      const me = world.players.of(ctx.seat);
      if (!me) return;
      me.x += move.x * SPEED * ctx.dt;
      me.y += move.y * SPEED * ctx.dt;
      if (fire) ctx.emit("fired", { seat: ctx.seat });
      if (fire) me.shots++;
    },
  });
  const rules = defineRules(game, {
    join: (world, ctx) => void world.players.spawn({}, { owner: ctx.seat }),
    step(world, ctx) {
      if (world.wanderers.size < WANDERERS) world.wanderers.spawn({});
      for (const one of world.wanderers) {
        if ((ctx.tick + one.id) % 8 === 0) [one.vx, one.vy] = [ctx.random.int(-99, 99), ctx.random.int(-99, 99)];
        one.x += one.vx * ctx.dt;
        one.y += one.vy * ctx.dt;
      }
    },
  });
  const sim = simulate(rules, { seed });
  const walker = await sim.join();
  walker.match.setInput({ move: { x: 1, y: 0 } });
  await sim.run(seed * 107);
  const settings = { rttMs: RTT_MS, ...loss };
  const { match, link } = await (isDirect ? joinDirectly(sim, settings, seed) : sim.join(settings));
  await sim.run(2000);

  const random = seeded(seed);
  const [downBefore, upBefore, correctionsBefore] = [link.bytesDown, link.bytesUp, match.stats.corrections];
  const frames = Math.round(PLAY_MS / FRAME_MS);
  let [frozen, presses, delayMs, lastX] = [0, 0, 0, -Infinity];
  for (let frame = 0; frame < frames; frame++) {
    const x = match.view().players.of(walker.match.seat)?.x ?? lastX;
    if (x <= lastX) frozen++;
    lastX = x;
    delayMs += match.stats.interpolationDelayMs / frames;
    if (frame % FRAMES_A_CHANGE === 0) match.setInput({ move: randomSteering(random).move });
    if (frame % FRAMES_A_PRESS === 0 && ++presses) match.press("fire");
    // Real frames drift against ticks.
    await sim.run(FRAME_MS * (0.99 + 0.02 * random()));
  }
  const [down, up] = [link.bytesDown - downBefore, link.bytesUp - upBefore];
  const corrections = match.stats.corrections - correctionsBefore;
  await sim.run(3000);
  const miscounted = Math.abs(presses - sim.world.players.of(match.seat)!.shots);
  return { frozen: frozen / frames, delayMs, corrections, down, up, miscounted };
}

export async function run(): Promise<void> {
  const rows: Record<string, string | number>[] = [];
  for (const [name, mode, loss] of CASES) {
    for (const isDirect of [false, true]) {
      const runs: Outcome[] = [];
      while (runs.length < SEEDS) runs.push(await play(mode, loss, isDirect, runs.length + 1));
      const total = (key: keyof Outcome): number => sum(runs.map((one) => one[key]));
      const seconds = (SEEDS * PLAY_MS) / 1000;
      rows.push({
        Link: name,
        Over: isDirect ? "Datagrams" : "WebSocket",
        "Frozen frames": `${((100 * total("frozen")) / SEEDS).toFixed(2)}%`,
        "Interpolation delay (ms)": Math.round(total("delayMs") / SEEDS),
        "Corrections a minute": mode === "realtime" ? ((60 * total("corrections")) / seconds).toFixed(1) : "",
        "Presses lost": total("miscounted"),
        "Down (B/s)": Math.round(total("down") / seconds),
        "Up (B/s)": Math.round(total("up") / seconds),
      });
    }
  }
  console.table(rows);
}
