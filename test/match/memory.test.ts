// Matches that share the memory of one isolate, and rules that keep an entity from tick to tick.
import { defineGame, defineRules, t } from "edgetick";
import { simulate, verifyReplay } from "edgetick/testing";
import { expect, test } from "vitest";
import { Footprint } from "../../src/match/memory/footprint.ts";
import { MemoryPool, POOL_BYTES } from "../../src/match/memory/memory-pool.ts";
import { newSimulation } from "../../src/match/persistence/opening.ts";

const MB = 1024 * 1024;
const game = defineGame({
  name: "crowd",
  seats: { min: 1, max: 1 },
  state: { units: t.table({ x: t.int(0, 999), path: t.list(t.int(0, 9), 100_000) }), seen: t.int(0, 999) },
  commands: { grow: { count: t.int(0, 9999), length: t.int(0, 100_000) } },
});

function crowd(step) {
  const grow = (world, { count, length }) => {
    for (let made = 0; made < count; made++) world.units.spawn({ path: new Array(length).fill(1) });
  };
  return defineRules(game, { commands: { grow }, step });
}

function sharing(pool, id) {
  const simulation = newSimulation(crowd(), { id, key: [1] });
  const footprint = new Footprint(simulation, pool, () => {});
  return (nowMs, count = 0) => {
    const before = simulation.state;
    simulation.advance({ elapsed: 1, start: true, commands: [[0, 0, [count, 100_000]]] });
    footprint.check(before, nowMs);
    return simulation.state.frame[1].length;
  };
}

test("when the pool is full, the match that grows ends, and neither a small one nor one that has not grown", () => {
  const pool = new MemoryPool();
  const [steady, growing, small] = ["steady", "growing", "small"].map((id) => sharing(pool, id));
  expect([steady(0, 8), growing(0, 4)]).toEqual([8, 4]);
  pool.claim("another", POOL_BYTES - 14 * MB, 0);
  expect([steady(1000), small(1000, 1), growing(1000)]).toEqual([8, 1, 4]);
  expect(() => growing(2000, 4)).toThrow(expect.objectContaining({ code: "too_large" }));
  expect(growing(3000)).toBe(4);
  // The other match was evicted, and so has renewed nothing.
  expect(growing(40_000, 4)).toBe(8);
});

test("a match that outgrows the memory ends with the cause, on the state before, and its replay verifies", async () => {
  const [lines, rules] = [[], crowd()];
  const sim = simulate(rules, { log: (line) => lines.push(line) });
  const { match } = await sim.join();
  await sim.until(match.command("grow", { count: 3, length: 3 }));
  match.command("grow", { count: 1100, length: 7000 }).catch(() => {});
  await sim.run(1000);
  expect(match.result).toMatchObject({ outcome: "error", reason: expect.stringMatching(/too_large: .* about \d+ MB/) });
  expect([match.confirmed.units.size, lines.length]).toEqual([3, 1]);
  expect(verifyReplay(rules, sim.replay()).ok).toBe(true);
});

test("a match whose frames are large rewinds less far, and its replay still verifies", async () => {
  const rules = crowd((world, ctx) => {
    for (const unit of world.units) {
      unit.x = ctx.tick % 1000;
      unit.path[0] = unit.path[0] === 1 ? 2 : 1;
    }
    world.seen = ctx.rewind(0).units.get(1)?.x ?? 0;
  });
  const sim = simulate(rules);
  const { match } = await sim.join({ rttMs: 200 });
  const lags = [];
  for (const length of [1, 100_000]) {
    await sim.until(match.command("grow", { count: 6, length }));
    await sim.run(1000);
    lags.push(match.confirmed.units.get(1).x - match.confirmed.seen);
  }
  expect(lags[0]).toBeGreaterThan(6);
  expect(lags[1]).toBeLessThanOrEqual(3);
  expect(verifyReplay(rules, sim.replay()).ok).toBe(true);
});

test.each([3, 1000])(
  "a write through an entity that was kept, one of %i, arrives and is logged once",
  async (count) => {
    let kept;
    const rules = defineRules(game, {
      setup: (world) => void (kept = Array.from({ length: count }, () => world.units.spawn()).at(-1)),
      step: () => void (kept.x = Math.min(kept.x + 1, 50)),
      commands: { grow() {} },
    });
    const lines = [];
    const sim = simulate(rules, { log: (line) => lines.push(line) });
    const { match } = await sim.join();
    await sim.run(3000);
    expect(match.confirmed.units.get(count).x).toBe(50);
    expect(lines).toEqual([
      expect.stringContaining(`units[${count}].x had been changed through an entity that was kept`),
    ]);
  },
);

test("one large row among many small ones is not taken for many, whichever rows are sampled", () => {
  const simulation = newSimulation(crowd(), { id: "lopsided", key: [1] });
  const footprint = new Footprint(simulation, new MemoryPool(), () => {});
  simulation.advance({
    elapsed: 1,
    start: true,
    commands: [
      [0, 0, [1, 100_000]],
      [0, 0, [3000, 0]],
    ],
  });
  for (let second = 0; second < 200; second++) {
    const before = simulation.state;
    simulation.advance({ elapsed: 1 });
    expect(() => footprint.check(before, second * 1000)).not.toThrow();
  }
});
