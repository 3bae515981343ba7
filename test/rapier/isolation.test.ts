// Many matches share one WebAssembly instance. None may harm another, or leave anything behind.
import { space as flat } from "edgetick/rapier/2d";
import { space as solid } from "edgetick/rapier/3d";
import { simulate, verifyReplay } from "edgetick/testing";
import { describe, expect, test } from "vitest";
import { hashState } from "../../src/core/simulation/state-hash.ts";
import { advance, started } from "./bare.ts";
import { at, box, boxes, pit, yard } from "./games.ts";

describe.each([flat, solid])("in $dimensions dimensions", (space) => {
  const setup = (world) => {
    for (let level = 0; level < 5; level++) world.boxes.spawn({ position: at(space, 0, level + 0.4) });
  };
  const FAULTS = {
    "a body that is used after its removal": (engine, one) => {
      const body = engine.body(one);
      engine.world.removeRigidBody(body);
      body.translation();
    },
    "a panic within the step": (engine, one) => engine.world.removeRigidBody(engine.body(one)),
    "a velocity of NaN": (engine, one) => engine.body(one).setLinvel(at(space, NaN, 0), true),
    "a position of NaN": (engine, one) => engine.body(one).setTranslation(at(space, NaN, 0), true),
  };
  const faulty = (fault) =>
    boxes(space, {
      rules: {
        setup,
        step: (world, ctx) => {
          if (ctx.tick === 5) fault(ctx.engine, [...world.boxes][0]);
        },
      },
    });

  test.each(Object.keys(FAULTS))("%s ends its match with an error", async (name) => {
    const sim = simulate(faulty(FAULTS[name]), { log() {} });
    await sim.join();
    await sim.run(1000);
    expect(sim.result).toMatchObject({
      outcome: "error",
      reason: expect.stringMatching(/WebAssembly panicked|boxes\[1\] is NaN or infinite in Rapier/),
    });
  });

  test("a fault that is met again while the engine is rebuilt says where only once", async () => {
    let kept;
    const step = (world, { engine, tick }) => {
      const [one] = world.boxes;
      kept ??= engine.body(one);
      if (tick === 9) world.boxes.despawn(one);
      kept.translation();
    };
    const logs = [];
    const sim = simulate(boxes(space, { rules: { setup, step } }), { log: (line) => logs.push(line.split("\n")[0]) });
    await sim.join();
    await sim.run(2000);
    expect(logs.join()).toContain("used after it was freed");
    for (const line of logs) expect(line.split("at tick").length).toBeLessThanOrEqual(2);
  });

  test("a match plays on exactly while others in its instance panic", () => {
    const alone = started(pit(space));
    advance(alone, 20);
    const among = started(pit(space));
    advance(among, 1);
    const others = [1, 2, 3].flatMap(() => Object.values(FAULTS).map((fault) => started(faulty(fault))));
    for (const other of others) advance(other, 1);
    for (const other of others) {
      expect(() => advance(other, 9)).toThrow(/in (step|physics)\(\)/);
      advance(among, 1);
    }
    advance(among, 19 - others.length);
    expect(hashState(among.state, 2)).toBe(hashState(alone.state, 2));
  });

  const spawnEachTick = (count, place) => (world) => {
    for (let made = 0; made < count; made++) world.boxes.spawn({ position: place(world.boxes.size) });
  };
  const apart = (index) => at(space, 2 * (index % 100), 9 + 2 * Math.floor(index / 100));

  test.each([
    ["bodies spawn in one place", spawnEachTick(60, () => at(space, 0, 9)), "over 10000 pairs touch"],
    ["bodies spawn without end", spawnEachTick(10_001, apart), "over 10000 bodies"],
    [
      "its level is too large to save",
      (_, { engine, tick }) => {
        if (tick !== 5) return;
        for (let tile = 0; tile < 20_000; tile++)
          engine.world.createCollider(box(engine.rapier, 0.1, 0.1).setTranslation(tile, -9, 0));
      },
      "over the limit of 4000000",
    ],
  ])("a match ends alone when %s", async (_, step, cause) => {
    const [other, runaway] = [
      simulate(yard(space)),
      simulate(boxes(space, { predict: false, rules: { step } }), { log() {} }),
    ];
    await other.join();
    await other.run(500);
    const { match } = await runaway.join();
    await runaway.run(2000);
    expect(match.result).toMatchObject({ outcome: "error", reason: expect.stringContaining(cause) });
    await other.run(1500);
    expect([other.result, other.world.counts.bounced]).toEqual([null, 2]);
    expect(verifyReplay(yard(space), other.replay())).toMatchObject({ ok: true });
  });

  test("a thousand matches made and ended leave WebAssembly memory flat", async () => {
    const step = (_, ctx) => void ctx.end();
    const rules = boxes(space, { rules: { setup, step } });
    // Keeping each match stops the garbage collector from freeing what the match did not.
    const [kept, sizes] = [[], []];
    for (let match = 0; match < 1000; match++) {
      const sim = simulate(rules);
      await sim.join();
      await sim.run(50);
      expect(sim.result?.outcome).toBe("finished");
      kept.push(sim);
      sizes.push(space.instance().memoryBytes);
    }
    expect(new Set(sizes.slice(10)).size).toBe(1);
  });
});
