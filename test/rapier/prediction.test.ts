// A realtime client's own engine.
import { t } from "edgetick";
import { space as flat } from "edgetick/rapier/2d";
import { space as solid } from "edgetick/rapier/3d";
import { simulate, verifyReplay } from "edgetick/testing";
import { describe, expect, test } from "vitest";
import { at, box, boxes } from "./games.ts";

describe.each([flat, solid])("in $dimensions dimensions", (space) => {
  const v = (x, y) => at(space, x, y);

  /** Each player drives a box. `seen` is what their own engine held after its last step. */
  function driving(changes = {}) {
    const seen = { bodies: 0, awake: 0, panics: false, logs: [] };
    const clientEngines = new WeakSet();
    const rules = boxes(space, {
      predict: "owner",
      ...changes,
      game: {
        input: { drive: t.int(-9, 9), fire: t.press() },
        control(world, { drive, fire }, ctx) {
          const me = world.boxes.of(ctx.seat);
          if (me && drive) me.velocity.x = drive;
          if (fire) ctx.engine.applyImpulse(world.boxes.spawn({ position: v(0, 5) }, { owner: ctx.seat }), v(9, 0));
        },
        physics(_, { engine, dt }) {
          engine.step(dt);
          if (!clientEngines.has(engine)) return;
          const bodies = engine.world.bodies.getAll();
          seen.bodies = bodies.length;
          seen.awake = bodies.filter((body) => !body.isSleeping()).length;
          if (seen.panics) engine.world.removeRigidBody(bodies[0]);
        },
        ...changes.game,
      },
      rules: {
        join: (world, ctx) => void world.boxes.spawn({ position: v(3 * ctx.seat, 0.5) }, { owner: ctx.seat }),
        ...changes.rules,
      },
    });
    const { engine } = rules.game.definition;
    const { reset } = engine;
    engine.reset = (one, ...rest) => (clientEngines.add(one), reset(one, ...rest));
    return { sim: simulate(rules, { seed: 1, log: (line) => seen.logs.push(line) }), seen, rules };
  }

  test("a predicted spawn flies before the server has it, and is one body once confirmed", async () => {
    const { sim, seen } = driving();
    const { match } = await sim.join({ rttMs: 400 });
    await sim.run(2000);
    match.press("fire");
    await sim.run(150);
    expect(sim.world.boxes.size).toBe(1);
    expect([...match.view().boxes][1].position.x).toBeGreaterThan(0.5);
    await sim.run(700);
    expect([match.view().boxes.size, seen.bodies]).toEqual([2, 2]);
  });

  test.each([1, 3])("with %i steps in a tick, a client counts each contact once", async (steps) => {
    const physics = (_, { engine, dt }) => {
      for (let step = 0; step < steps; step++) {
        engine.step(dt / steps);
        for (const { a: one } of engine.contacts("boxes", "zones")) one.entered++;
      }
    };
    const zones = (api) => [2.02, 5.05, 8.08].map((x) => box(api, 0.5, 1).setTranslation(x, 0, 0).setSensor(true));
    const { sim } = driving({
      columns: { entered: t.int(0, 99) },
      engine: { gravity: v(0, 0), level: (api) => ({ zones: zones(api) }) },
      game: { physics },
    });
    const { match } = await sim.join({ rttMs: 300 });
    await sim.run(2000);
    match.setInput({ drive: 3 });
    const counts = [];
    for (let frame = 0; frame < 200; frame++) {
      await sim.run(16);
      const { entered } = match.view().boxes.of(0);
      if (entered !== counts.at(-1)) counts.push(entered);
    }
    expect(counts).toEqual([0, 1, 2, 3]);
  });

  test.each([0.56, 0.76, 0.94])("a slow hit at %d m/s is heard once, and bounces in every rerun", async (speed) => {
    const shares = new Set();
    const { sim } = driving({
      predict: "all",
      engine: { gravity: v(0, 0) },
      boxes: { colliders: (api) => api.ColliderDesc.ball(0.25).setRestitution(0.8) },
      game: {
        tickRate: 30,
        events: { hit: {} },
        control(world, { fire }) {
          if (fire) world.boxes.of(0).velocity.x = speed;
        },
        physics(_, { engine, dt, emit }) {
          engine.step(dt);
          for (const { a: struck } of engine.contacts("boxes", "boxes")) {
            shares.add((struck.velocity.x / speed).toFixed(1));
            emit("hit");
          }
        },
      },
      rules: { setup: (world) => void world.boxes.spawn({ position: v(1.013, 0.5) }) },
    });
    const { match } = await sim.join({ rttMs: 150 });
    await sim.run(1000);
    const heard = [];
    match.on("hit", (_, { predicted }) => heard.push(predicted));
    match.press("fire");
    await sim.run(1600);
    expect([heard, [...shares]]).toEqual([[true], ["0.9"]]);
  });

  test("a body that the client does not predict stops its own, and is not moved", async () => {
    const walls = { body: (api) => api.RigidBodyDesc.dynamic(), colliders: (api) => box(api, 0.5, 0.5).setMass(1e4) };
    const setup = (world) => void world.crates.spawn({ position: v(1.5, 0.5) });
    const { sim } = driving({
      state: { crates: t.table(space.fields()) },
      bodies: { crates: walls },
      rules: { setup },
    });
    const { match } = await sim.join({ rttMs: 600 });
    await sim.run(3000);
    match.setInput({ drive: 3 });
    for (let frame = 0; frame < 30; frame++) {
      await sim.run(33);
      expect(match.view().boxes.of(0).position.x).toBeLessThan(0.7);
    }
    expect(match.view().boxes.of(0).position.x).toBeGreaterThan(0.4);
    expect([...match.view().crates][0].position.x).toBeCloseTo(1.5, 1);
  });

  test("bodies at rest on the server sleep on the client, and wake when pushed", async () => {
    const setup = (world) => [0, 1, 2].forEach((level) => world.boxes.spawn({ position: v(1.5, level + 0.5) }));
    const { sim, seen } = driving({ predict: "all", rules: { setup } });
    await sim.join();
    await sim.run(3000);
    const { match } = await sim.join({ rttMs: 300 });
    await sim.run(3000);
    expect(seen).toMatchObject({ bodies: 5, awake: 0 });
    match.setInput({ drive: -6 });
    await sim.run(280);
    expect([...match.view().boxes][0].position.x).toBeLessThan(1.3);
    expect([...sim.world.boxes][0].position.x).toBeGreaterThan(1.4);
  });

  test("an entity that interest hides has no body on the client", async () => {
    const interest = { boxes: (one) => one.position.x < 5 };
    const setup = (world) => void world.boxes.spawn({ position: v(2, 0.5) });
    const { sim, seen } = driving({ predict: "all", rules: { setup, interest } });
    await sim.join({ rttMs: 50 });
    for (const [x, bodies] of [
      [2, 2],
      [90, 1],
      [3, 2],
    ]) {
      [...sim.world.boxes][0].position.x = x;
      await sim.run(1000);
      expect(seen.bodies).toBe(bodies);
    }
  });

  test("a refused command leaves no body and no push behind", async () => {
    const commands = {
      build(world, _, ctx) {
        ctx.engine.applyImpulse(world.boxes.of(0), v(0, 50));
        ctx.engine.body(world.boxes.spawn({ position: v(0, 0.6) }, { owner: 0 }));
        return ctx.refuse("No room.");
      },
    };
    let bodies;
    const step = (_, ctx) => void (bodies = ctx.engine.world.bodies.len());
    const { sim, rules } = driving({ game: { commands: { build: {} } }, rules: { commands, step } });
    const { match } = await sim.join();
    await sim.run(300);
    await expect(sim.until(match.command("build"))).rejects.toThrow("No room.");
    await sim.run(300);
    expect([bodies, sim.world.boxes.of(0).position.y]).toEqual([1, expect.closeTo(0.5, 1)]);
    expect(verifyReplay(rules, sim.replay())).toMatchObject({ ok: true });
  });

  test("a client whose engine panicked makes another, and predicts again", async () => {
    const { sim, seen } = driving();
    const { match } = await sim.join({ rttMs: 400 });
    await sim.run(2000);
    seen.panics = true;
    await sim.run(60);
    seen.panics = false;
    await sim.run(500);
    expect(seen.logs.join()).toContain("Prediction failed: unreachable");
    match.setInput({ drive: 6 });
    await sim.run(150);
    expect(match.view().boxes.of(0).position.x).toBeGreaterThan(sim.world.boxes.of(0).position.x + 0.3);
  });

  test("a deploy of a new version builds its level and its bodies afresh", async () => {
    const { sim } = driving();
    await sim.join();
    await sim.run(3000);
    const level = (api) => ({ floor: box(api, 9, 1).setTranslation(0, -4, 0) });
    await sim.restart(driving({ engine: { level }, game: { version: 2 } }).rules);
    await sim.join();
    await sim.run(4000);
    expect(sim.world.boxes.of(0).position.y).toBeCloseTo(-2.5, 1);
  });
});
