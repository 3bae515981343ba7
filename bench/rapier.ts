// A whole tick of a game on edgetick/rapier, beside the same step in bare Rapier; and what Rapier adds to a download.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { type Space, rapier } from "edgetick/rapier";
import { space as flat } from "edgetick/rapier/2d";
import { type Rapier3d, type Types3d, space as solid } from "edgetick/rapier/3d";
import { build } from "esbuild";
import { ENTRY_POINTS, ROOT } from "../scripts/entry-points.js";
import { defineGame, defineRules, t } from "../src/index.ts";
import { newSimulation } from "../src/match/persistence/opening.ts";
import type { LoadedSpace } from "../src/rapier/space.ts";
import { MATCH_INIT } from "./support/headless.ts";
import { median, times, verdict } from "./support/measure.ts";

const BODIES = 100;
const STATIC_COLLIDERS = 300;
const TICK_RATE = 60;
const ROUNDS = 7;
/** The compiler works on other threads, whose time would count against whichever was running. */
const WARM_UP_ROUNDS = 5;
const TICKS = 300;
/** The two take turns this often, so that other load on the machine falls on both alike. */
const RUN_LENGTH = 50;
const TARGET_RATIO = 1.5;

/** The 2D package takes the same calls, and ignores each third number. */
type AnySpace = Space<Types3d>;

/** A floor of tiles, in a row or a square. */
function level({ ColliderDesc }: Rapier3d, dimensions: number): Types3d["colliderDesc"][] {
  const [across, half] = dimensions === 2 ? [STATIC_COLLIDERS, 0.1] : [20, 0.75];
  return Array.from({ length: STATIC_COLLIDERS }, (_, tile) =>
    ColliderDesc.cuboid(half, 0.5, half).setTranslation(
      ((tile % across) - across / 2) * 2 * half,
      -0.5,
      (Math.floor(tile / across) - 7) * 2 * half,
    ),
  );
}

/** Ten leaning columns, which fall into a heap. */
function placeOf(body: number, dimensions: number): Types3d["vector"] {
  const [column, row] = [body % 10, Math.floor(body / 10)];
  const place = { x: column * 1.125 - 5 + (row % 3) * 0.25, y: 0.75 + row * 1.25 };
  return dimensions === 2 ? (place as never) : { ...place, z: (row % 2) * 0.375 };
}

function bare(space: AnySpace, canSleep: boolean): [step: () => void, free: () => void] {
  const api = (space as LoadedSpace<Types3d>).instance().api;
  const world = new api.World({ x: 0, y: -9.81, z: 0 });
  for (const tile of level(api, space.dimensions)) world.createCollider(tile);
  world.timestep = 1 / TICK_RATE;
  for (let body = 0; body < BODIES; body++) {
    const { x, y, z } = placeOf(body, space.dimensions);
    const made = world.createRigidBody(api.RigidBodyDesc.dynamic().setCanSleep(canSleep).setTranslation(x, y, z));
    world.createCollider(api.ColliderDesc.cuboid(0.5, 0.5, 0.5), made);
  }
  return [() => world.step(), () => world.free()];
}

function bound(space: AnySpace, canSleep: boolean): [tick: () => void, free: () => void] {
  const state = { boxes: t.table(space.fields()) };
  const engine = rapier({
    space,
    state,
    level: (api) => ({ floor: level(api, space.dimensions) }),
    bodies: {
      boxes: {
        body: ({ RigidBodyDesc }) => RigidBodyDesc.dynamic().setCanSleep(canSleep),
        colliders: ({ ColliderDesc }) => ColliderDesc.cuboid(0.5, 0.5, 0.5),
      },
    },
  });
  const seats = { min: 1, max: 1 };
  const game = defineGame({
    name: "heap",
    tickRate: TICK_RATE,
    seats,
    state,
    engine,
    physics: (_, ctx) => ctx.engine.step(ctx.dt),
  });
  const rules = defineRules(game, {
    setup(world) {
      for (let body = 0; body < BODIES; body++) world.boxes.spawn({ position: placeOf(body, space.dimensions) });
    },
  });
  const simulation = newSimulation(rules, MATCH_INIT);
  simulation.setUp();
  simulation.advance({ elapsed: 0, start: true });
  return [() => void simulation.advance({ elapsed: 1 }), () => simulation.engine!.free()];
}

/** Microseconds of CPU for a bare step, and for a tick. */
function round(space: AnySpace, isAsleep: boolean): number[] {
  const contestants = [bare(space, isAsleep), bound(space, isAsleep)];
  // The first tick makes the engine and its bodies, as `bare` has already.
  for (const [step] of contestants) for (let tick = 0; tick < (isAsleep ? 20 * TICK_RATE : 1); tick++) step();
  const totals = contestants.map(() => 0);
  for (let done = 0; done < TICKS; done += RUN_LENGTH)
    contestants.forEach(([step], index) => {
      const before = process.cpuUsage();
      for (let tick = 0; tick < RUN_LENGTH; tick++) step();
      const { user, system } = process.cpuUsage(before);
      totals[index]! += user + system;
    });
  for (const [, free] of contestants) free();
  return totals.map((total) => total / TICKS);
}

async function sizes(dimensions: number): Promise<Record<string, string>> {
  const kilobytes = (bytes: Uint8Array): string => (gzipSync(bytes, { level: 9 }).length / 1000).toFixed(0);
  const contents = `export { rapier } from "edgetick/rapier"; export { space } from "edgetick/rapier/${dimensions}d";`;
  const bundle = async (conditions: string[], external: string[]): Promise<Uint8Array> => {
    const settings = { alias: ENTRY_POINTS, bundle: true, minify: true, format: "esm", write: false } as const;
    const { outputFiles } = await build({ ...settings, stdin: { contents, resolveDir: ROOT }, conditions, external });
    return outputFiles[0]!.contents;
  };
  const wasm = `node_modules/@dimforge/rapier${dimensions}d-deterministic/rapier_wasm${dimensions}d_bg.wasm`;
  return {
    Gzipped: `${dimensions}D`,
    "A Worker's JavaScript (KB)": kilobytes(await bundle(["workerd"], ["*.wasm"])),
    "Its .wasm (KB)": kilobytes(readFileSync(join(ROOT, wasm))),
    "A page, with the .wasm inlined (KB)": kilobytes(await bundle([], [])),
  };
}

export async function run(): Promise<void> {
  const cases = [flat as unknown as AnySpace, solid].flatMap((space) =>
    [false, true].map((isAsleep) => ({ space, isAsleep })),
  );
  console.table(
    cases.map(({ space, isAsleep }) => {
      const [skipped, counted] = isAsleep ? [1, 3] : [WARM_UP_ROUNDS, ROUNDS];
      const rounds = Array.from({ length: skipped + counted }, () => round(space, isAsleep)).slice(skipped);
      const [bareStep, tick] = [0, 1].map((index) => median(rounds.map((one) => one[index]!))) as [number, number];
      return {
        Bodies: `${space.dimensions}D, ${isAsleep ? "asleep" : "awake"}`,
        "Bare step (µs)": Math.round(bareStep),
        "Whole tick (µs)": Math.round(tick),
        Ratio: times(tick / bareStep),
        Target: isAsleep ? "" : verdict(`at most ${TARGET_RATIO}×`, tick <= TARGET_RATIO * bareStep),
      };
    }),
  );
  console.table([await sizes(2), await sizes(3)]);
}
