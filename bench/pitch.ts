// Pitch, with six bots that play through real clients: how far what a page draws is from the truth, and what it costs.
import { type View, defineGame, defineRules } from "edgetick";
import { simulate } from "edgetick/testing";
import { sessionOf } from "../client/session/internals.ts";
import { BALL_RADIUS, CAR } from "../examples/pitch/arena.ts";
import { bot } from "../examples/pitch/bot.ts";
import { type Pitch, game } from "../examples/pitch/game.ts";
import { rules } from "../examples/pitch/rules.ts";
import { type Vector, add, axesOf, cross, distance, dot, length, subtract, unit } from "../examples/pitch/vectors.ts";
import { percentile, verdict } from "./support/measure.ts";

const SEEDS = [1, 2];
const SECONDS = 60;
const SEATS = 6;
const LINK = { rttMs: 100, jitterMs: 10 };
const FRAME_MS = 1000 / 60;
const TARGET = { radii: 0.5, frameMs: 4 };

type Car = Pick<NonNullable<ReturnType<View<Pitch>["cars"]["of"]>>, "position" | "rotation">;

interface Samples {
  /** For each frame of open play on each client: the ball's error in radii. */
  readonly ball: number[];
  /** The deepest overlap of two cars, in metres, for each such frame or tick in which two overlap. */
  readonly drawnDepths: number[];
  readonly trueDepths: number[];
  frames: number;
  cpuMs: number;
  goals: number;
}

/** How far two cars would have to move to be apart, by the separating axis theorem. */
function overlap(a: Car, b: Car): number {
  if (distance(a.position, b.position) > 2 * length(CAR)) return 0;
  const [first, second] = [axesOf(a.rotation), axesOf(b.rotation)];
  const reach = ({ forward, up, right }: typeof first, axis: Vector): number =>
    CAR.x * Math.abs(dot(forward, axis)) + CAR.y * Math.abs(dot(up, axis)) + CAR.z * Math.abs(dot(right, axis));
  const faces = [Object.values(first), Object.values(second)] as const;
  const edges = faces[0].flatMap((one) => faces[1].map((other) => cross(one, other)));
  const axes = [...faces.flat(), ...edges.filter((edge) => length(edge) > 1e-3).map(unit)];
  const gap = subtract(a.position, b.position);
  return Math.min(...axes.map((axis) => reach(first, axis) + reach(second, axis) - Math.abs(dot(gap, axis))));
}

function noteOverlap(depths: number[], cars: readonly Car[]): void {
  const deepest = Math.max(...cars.flatMap((car, at) => cars.slice(at + 1).map((other) => overlap(car, other))));
  if (deepest > 0) depths.push(deepest);
}

/** Adds the CPU time of these methods to `samples`. They may call each other. */
function meter(samples: Samples, methods: readonly (readonly [owner: object, name: string])[]): void {
  let depth = 0;
  for (const [owner, name] of methods) {
    const method = Reflect.get(owner, name) as (...values: unknown[]) => unknown;
    Reflect.set(owner, name, (...values: unknown[]) => {
      const before = depth++ === 0 && process.cpuUsage();
      const out = method.apply(owner, values);
      depth--;
      const used = before && process.cpuUsage(before);
      if (used) samples.cpuMs += (used.user + used.system) / 1000;
      return out;
    });
  }
}

async function play(shareInputs: boolean, seed: number, samples: Samples): Promise<void> {
  /** Where the server had the ball at each tick of open play. */
  const truth = new Map<number, Vector>();
  const step: typeof rules.hooks.step = (...call) => {
    rules.hooks.step!(...call);
    const world = call[0] as View<Pitch>;
    const [{ tick }, [ball]] = [call[1] as { tick: number }, world.balls];
    if (!ball || tick < world.kickOffTick) return;
    truth.set(tick, { ...ball.position });
    noteOverlap(samples.trueDepths, [...world.cars]);
  };
  const variant = defineGame({ ...game.definition, shareInputs } as never);
  const sim = simulate(defineRules(variant, { ...rules.hooks, step } as never) as unknown as typeof rules, { seed });
  const matches = [];
  for (let seat = 0; seat < SEATS; seat++) matches.push((await sim.join(LINK)).match);
  await sim.run(2000);
  for (const session of matches.map(sessionOf))
    meter(samples, [[session.netcode, "receive"], [session.netcode, "advance"], [session, "view"]]); // oxfmt-ignore

  const drawn: [tick: number, ball: Vector][] = [];
  for (let frame = 0; frame < SECONDS * 60; frame++) {
    await sim.run(FRAME_MS);
    for (const match of matches) {
      const view = match.view();
      const [tick] = sessionOf(match).netcode.ownClock;
      // Each bot sees only what its page draws.
      const { jump, ...held } = bot(view, { seat: match.seat, tick: Math.floor(tick) });
      match.setInput(held);
      if (jump) match.press("jump");
      samples.frames++;
      const [ball] = view.balls;
      if (!ball || tick < view.kickOffTick) continue;
      drawn.push([tick, ball.position]);
      noteOverlap(samples.drawnDepths, [...view.cars]);
    }
  }
  for (const [tick, ball] of drawn) {
    const [from, to] = [truth.get(Math.floor(tick)), truth.get(Math.floor(tick) + 1)];
    if (from && to) samples.ball.push(distance(ball, add(from, subtract(to, from), tick % 1)) / BALL_RADIUS);
  }
  samples.goals += sim.world.score.red + sim.world.score.blue;
}

function spread(values: readonly number[]): Record<string, string> {
  const shares = { p50: 0.5, p95: 0.95, p99: 0.99, Most: 1 };
  return Object.fromEntries(Object.entries(shares).map(([name, at]) => [name, percentile(values, at).toFixed(2)]));
}

export async function run(): Promise<void> {
  const results: Record<string, Samples> = {};
  for (const shareInputs of [true, false]) {
    const samples: Samples = { ball: [], drawnDepths: [], trueDepths: [], frames: 0, cpuMs: 0, goals: 0 };
    for (const seed of SEEDS) await play(shareInputs, seed, samples);
    results[`${shareInputs ? "With" : "Without"} \`shareInputs\``] = samples;
  }
  const cases = Object.entries(results);
  console.table(
    cases.map(([name, { ball }]) => ({
      "The ball's error (radii)": name,
      ...spread(ball),
      Target: verdict(`p95 at most ${TARGET.radii}`, percentile(ball, 0.95) <= TARGET.radii),
    })),
  );
  const depthRow = (name: string, depths: number[]): object => ({ "Overlap of two cars (m)": name, ...spread(depths) });
  console.table([
    ...cases.map(([name, { drawnDepths }]) => depthRow(name, drawnDepths)),
    depthRow("On the server", cases[0]![1].trueDepths),
  ]);
  console.table(
    cases.map(([name, { goals, cpuMs, frames }]) => ({
      "A client": name,
      Goals: goals,
      "CPU a frame (ms)": (cpuMs / frames).toFixed(2),
      Target: verdict(`under ${TARGET.frameMs} ms`, cpuMs / frames < TARGET.frameMs),
    })),
  );
}
