import { defineGame, defineRules, t } from "edgetick";
import { verifyReplay } from "edgetick/testing";
import { expect, test } from "vitest";
import { BitWriter } from "../../src/core/codec/bits.ts";
import { wrap } from "../../src/core/formats/envelope.ts";
import { decodeReplay } from "../../src/core/formats/replay-file.ts";
import { writeSegmentV1 } from "../../src/core/formats/segment-codec.ts";
import { host } from "../match/support.ts";

/** Seat 0 gives the ball to seat 1 at tick 60. `missing` counts the ticks on which a seat's rewound world lacks it. */
const passing = defineRules(
  defineGame({
    name: "pass",
    seats: { min: 2, max: 2 },
    state: { missing: t.int(0, 999), balls: t.table({ x: t.int(0, 999) }, { predict: "owner" }) },
    input: { move: t.stick() },
  }),
  {
    setup: (world) => void world.balls.spawn({}, { owner: 0 }),
    step(world, ctx) {
      if (ctx.tick === 60) world.balls.give([...world.balls][0], 1);
      for (const seat of [0, 1]) if (ctx.rewind(seat).balls.size !== 1) world.missing++;
    },
  },
);

async function pass(omitsGivenAway) {
  const sim = host(passing);
  for (let seat = 0; seat < 2; seat++) await sim.join({ rttMs: 150 });
  sim.object.simulation.history.omitsGivenAway = omitsGivenAway;
  await sim.run(4000);
  return sim;
}

test("an entity that changes hands stays in both seats' rewound worlds", async () => {
  const sim = await pass(false);
  expect(sim.world.missing).toBe(0);
  expect(verifyReplay(passing, sim.replay())).toMatchObject({ ok: true });
});

test("a replay from the first release, which lost such an entity, still verifies", async () => {
  const sim = await pass(true);
  expect(sim.world.missing).toBeGreaterThan(0);
  const out = new BitWriter();
  out.list(decodeReplay(sim.replay()), (segment) => writeSegmentV1(out, { ...segment, hashVersion: 1 }));
  expect(verifyReplay(passing, wrap({ magic: "ETRP", version: 1 }, out.finish()))).toMatchObject({ ok: true });
});

test.each([
  [true, [expect.stringMatching(/ctx.rewind looks back only \d+ ms of 400/)]],
  [false, []],
])("frames that are dropped for memory are logged once, if the rules rewind (%s)", async (rewinds, logs) => {
  const state = { cells: t.list(t.int(0, 1), 400_000) };
  const sim = host(
    defineRules(defineGame({ name: "big", seats: { min: 1, max: 1 }, state }), {
      setup: (world) => void (world.cells = Array(400_000).fill(0)),
      step(world, ctx) {
        world.cells[ctx.tick] = 1;
        if (rewinds) ctx.rewind(0);
      },
    }),
  );
  await sim.join();
  await sim.run(1000);
  expect(sim.logs).toEqual(logs);
});
