// Joints, sensors, contacts and rays go on working wherever a match runs, and each time that its engine is restored.
import { space as flat } from "edgetick/rapier/2d";
import { space as solid } from "edgetick/rapier/3d";
import { checkDeterminism, verifyReplay } from "edgetick/testing";
import { describe, expect, test } from "vitest";
import { open, run, until, useFakeTime } from "../local/support.ts";
import { watchedSim } from "../peer/support.ts";
import { advance, started } from "./bare.ts";
import { yard } from "./games.ts";

const ROLLBACK = { mode: "lockstep", lockstep: { rollback: true } };

/** Checks that each count rises while `play` runs, and that the rope holds. */
async function expectLively(worldNow, play) {
  const before = { ...worldNow().counts };
  await play();
  const { counts, longestRope } = worldNow();
  for (const name of Object.keys(before)) expect(counts[name], name).toBeGreaterThan(before[name]);
  expect(counts.entered - counts.left).toBeOneOf([0, 1]);
  expect(longestRope).toBeCloseTo(2, 1);
}

describe.each([flat, solid])("in $dimensions dimensions", (space) => {
  test("an engine that is restored on every tick tells the rules what one that never is tells them", async () => {
    const [steady, restored] = [started(yard(space)), started(yard(space))];
    await expectLively(
      () => restored.live.objects,
      () => {
        for (let tick = 0; tick < 90; tick++) {
          advance(restored, 1);
          restored.load({ ...restored.state, engine: { bytes: restored.state.engine.bytes } });
          expect(JSON.stringify(restored.live.objects)).toBe(JSON.stringify(advance(steady, 1)));
        }
      },
    );
  });

  test.each([
    ["player", "realtime", {}],
    ["player", "lockstep", ROLLBACK],
    ["mesh", "lockstep", ROLLBACK],
  ])("a %s match in %s outlives its first page, and takes a late joiner", async (topology, _, game) => {
    const rules = yard(space, game, { topology });
    const sim = watchedSim(rules, { seed: 1 });
    const link = { rttMs: 120, peerRttMs: 20 };
    const [ada, bo] = [await sim.join(link), await sim.join(link)];
    const desyncs = [];
    const playsOn = async ({ match }) => {
      match.onDesync((desync) => desyncs.push(desync));
      await expectLively(
        () => match.confirmed,
        () => sim.run(4000),
      );
    };
    await playsOn(bo);
    expect(bo.match.topology.kind).toBe(topology);
    const cy = await sim.join(link);
    await playsOn(cy);
    ada.crash();
    await sim.run(8000);
    cy.match.setInput({ drive: 2 });
    await playsOn(bo);
    expect(bo.match.confirmed.boxes.of(cy.match.seat).position.x).toBeGreaterThan(10);
    expect([bo.match.topology.kind, desyncs, sim.result]).toEqual([topology, [], null]);
    expect(verifyReplay(rules, sim.replay())).toMatchObject({ ok: true });
  });

  describe("offline", () => {
    useFakeTime();

    test.each([
      ["realtime", {}],
      ["lockstep", ROLLBACK],
    ])("a %s match is saved in mid-swing, and resumes as if it had never stopped", async (_, game) => {
      const commands = { stop: (_world, _command, ctx) => ctx.end() };
      const rules = yard(space, { ...game, commands: { stop: {} } }, { commands });
      const local = open(rules);
      await until(local.join({ name: "Ada" }));
      await run(1400);
      const saved = local.save();
      local.close();
      const match = await open(rules, { saved }).join({ name: "Ada" });
      await expectLively(
        () => match.confirmed,
        () => run(3000),
      );
      match.command("stop").catch(() => {});
      await run(500);
      expect(checkDeterminism(rules, await match.replay())).toMatchObject({ ok: true });
    });
  });
});
