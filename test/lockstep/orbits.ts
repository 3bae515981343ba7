// A game that leans on everything in the determinism kit, and a way to re-run it that any engine can load.
import { mix } from "../../src/core/codec/hash.ts";
import { decodeReplay } from "../../src/core/formats/replay-file.ts";
import { recordsOf, shortHash } from "../../src/core/formats/segment.ts";
import { startOf } from "../../src/core/replay/rerun.ts";
import { hashState } from "../../src/core/simulation/state-hash.ts";
import { defineGame, defineRules, fixed, math, t } from "../../src/index.ts";

const game = defineGame({
  name: "orbits",
  mode: "lockstep",
  tickRate: 100,
  sendRate: 5,
  seats: { min: 1, max: 4 },
  state: {
    heat: t.int(-(2 ** 31), 2 ** 31).default(65_536),
    names: t.map(t.int(0, 1e6), 8),
    deck: t.list(t.int(0, 9), 10).default([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]),
    // Exact floats, so that a difference in the last bit is not rounded away.
    moons: t.table({ x: t.float(), y: t.float(), spin: t.angle(), size: t.fixed(0, 9, 0.01) }),
  },
  input: { push: t.stick() },
  commands: { name: { text: t.string(8) } },
  timers: { comet: { size: t.int(1, 9) } },
  control(world, { push }, ctx) {
    const moon = world.moons.of(ctx.seat);
    if (moon) moon.x += push.x * ctx.random();
  },
  move: {
    moons({ x, y, id }, world) {
      const moon = world.moons.get(id);
      const [angle, radius] = [math.atan2(y, x) + 0.1, math.hypot(x, y)];
      const pull = math.pow(radius + 1, 0.9) + math.log(radius + 2) * math.exp(-radius / 9);
      moon.x = math.cos(angle) * pull + math.tan(math.asin(math.sin(x) * 0.9));
      moon.y = math.sin(angle) * pull + math.acos(math.cos(y)) - math.atan(math.sqrt(radius));
      moon.spin += math.angleBetween(moon.spin, angle) / 3;
      moon.size = math.damp(moon.size, 0.99, 0.01);
    },
  },
});

export const rules = defineRules(game, {
  start: (_, ctx) => ctx.after(0.5, "comet", { size: 1 }),
  join: (world, ctx) => void world.moons.spawn({ x: ctx.random.range(1, 9), y: 1 }, { owner: ctx.seat }),
  leave: (world, ctx) => void ctx.random.shuffle(world.deck),
  step(world, ctx) {
    const warmed = fixed.add(fixed.mul(world.heat, fixed.from(1.37)), fixed.from(ctx.random()));
    world.heat = fixed.div(fixed.sqrt(warmed), fixed.from(0.7));
  },
  commands: { name: (world, { text }) => void (world.names[text] = (world.names[text] ?? 0) + 1) },
  timers: {
    comet(world, { size }, ctx) {
      const old = [...world.moons].find(({ owner }) => owner === null);
      if (old) world.moons.despawn(old);
      world.moons.spawn({ x: ctx.random.pick(world.deck), y: fixed.toNumber(world.heat), size });
      ctx.after(ctx.random.range(0.1, 2), "comet", { size: ctx.random.int(1, 9) });
    },
  },
});

/** Runs a replay from its first tick to its last, never from a stored frame, and folds every tick's hash into one. */
export function rerun(bytes) {
  const segments = decodeReplay(Uint8Array.from(bytes));
  const simulation = startOf(rules, segments[0], undefined);
  const summary = { ticks: 0, unlikeRecorded: 0, digest: 0 };
  for (const [record, recorded] of segments.flatMap(recordsOf)) {
    simulation.advance(record);
    const hash = hashState(simulation.state, segments[0].hashVersion);
    summary.ticks++;
    summary.digest = mix(summary.digest, hash);
    if (shortHash(hash) !== recorded) summary.unlikeRecorded++;
  }
  return summary;
}
