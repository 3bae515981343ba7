// What rules can do with bodies, on a bare simulation.
import { grid, t } from "edgetick";
import { space as flat } from "edgetick/rapier/2d";
import { space as solid } from "edgetick/rapier/3d";
import { describe, expect, test } from "vitest";
import { advance, started } from "./bare.ts";
import { at, box, boxes, floor } from "./games.ts";

const first = (table) => [...table][0];

describe.each([flat, solid])("in $dimensions dimensions", (space) => {
  const v = (x, y, z) => at(space, x, y, z);
  const weightless = { gravity: v(0, 0) };

  /** Plays one box that starts at `position`. `inTick` runs code in the next tick's `step`, and gives its result. */
  function play(changes = {}, position = v(0, 0.5)) {
    let pending = null;
    const rules = boxes(space, {
      ...changes,
      rules: {
        setup: (world) => void world.boxes.spawn({ position }),
        step: (world, ctx) => void pending?.(ctx.engine, first(world.boxes), world),
        ...changes.rules,
      },
    });
    const simulation = started(rules);
    const run = (ticks) => advance(simulation, ticks);
    const inTick = (code) => {
      let result;
      pending = (...given) => (result = code(...given));
      run(1);
      pending = null;
      return result;
    };
    return { run, inTick, simulation };
  }

  test("a spawn makes a body and a despawn removes it, and the object given to spawn is left alone", () => {
    const position = Object.freeze(v(0, 5));
    const { run, inTick } = play({}, position);
    expect(first(run(90).boxes).position.y).toBeCloseTo(0.5, 1);
    expect(inTick((engine) => engine.world.bodies.len())).toBe(1);
    expect(inTick((engine, one, world) => (world.boxes.despawn(one), engine.world.bodies.len()))).toBe(0);
  });

  test("a write to one axis moves the body, and leaves the others exact", () => {
    const { run, inTick } = play({ engine: weightless }, v(0, 5));
    inTick((engine, one) => engine.body(one).setTranslation(v(0.0001, 5), true));
    inTick((_, one) => (one.position.y = 9));
    expect(inTick((engine, one) => ({ ...engine.body(one).translation() }))).toEqual(v(Math.fround(0.0001), 9));
    expect(first(run(1).boxes).position).toEqual(v(0, 9));
  });

  test("a write wakes a sleeping body, and a sleeping body is not captured", () => {
    const { run, simulation } = play({ rules: { step: undefined } });
    run(120);
    const [slots] = simulation.live.slots.slice(1);
    const handOut = slots.handOut.bind(slots);
    let handedOut = 0;
    slots.handOut = (place) => (handedOut++, handOut(place));
    run(10);
    expect(handedOut).toBe(0);
    first(simulation.live.objects.boxes).velocity.y = 5;
    expect(first(run(10).boxes).position.y).toBeGreaterThan(1.4);
  });

  test("a force and a torque last one step, and an impulse shows at once, even on a new body", () => {
    const { run, inTick } = play({ engine: weightless }, v(0, 5));
    inTick((engine, one) => {
      engine.applyForce(one, v(30, 0));
      engine.applyTorque(one, space === flat ? 5 : v(0, 0, 5));
    });
    const { velocity, angularVelocity } = first(run(20).boxes);
    expect(velocity.x).toBeCloseTo(1, 2);
    expect(angularVelocity.z ?? angularVelocity).toBeCloseTo(1, 1);
    const kicked = inTick((engine, _, world) => {
      const fresh = world.boxes.spawn({ position: v(9, 9) });
      engine.applyImpulse(fresh, v(0, 3));
      return fresh.velocity;
    });
    expect(kicked).toEqual(v(0, 3));
  });

  test("a contact is heard once for a pair of things, with its place, direction and strength", () => {
    const heard = [];
    const step = (_, { engine }) => {
      for (const { a, ...rest } of engine.contacts("boxes", "floor")) heard.push({ id: a.id, ...rest });
    };
    const feet = (api) => [-1, 1].map((x) => box(api, 0.5, 0.5).setTranslation(x, 0, 0));
    play({ boxes: { colliders: feet }, rules: { step } }, v(0, 2)).run(90);
    expect(heard).toMatchObject([{ id: 1, b: null, normal: { y: -1 } }]);
    expect(Math.abs(heard[0].point.y)).toBeLessThan(0.2);
    expect(heard[0].impulse).toBeGreaterThan(5);
  });

  test.each(["dynamic", "kinematicVelocityBased"])("a %s body enters and leaves a sensor", (kind) => {
    const heard = [];
    const step = (world, { engine }) => {
      first(world.boxes).velocity.x = 3;
      for (const { point, impulse } of engine.contacts("boxes", "zone")) heard.push(["in", point, impulse]);
      for (const _ of engine.separations("boxes", "zone")) heard.push(["out"]);
      if (engine.isTouching(first(world.boxes), "zone") !== (heard.length === 1)) heard.push("disagrees");
    };
    const level = (api) => ({ zone: box(api, 1, 1).setTranslation(3, 0, 0).setSensor(true) });
    const body = ({ RigidBodyDesc }) => RigidBodyDesc[kind]();
    play({ engine: { ...weightless, level }, boxes: { body }, rules: { step } }).run(90);
    expect(heard).toEqual([["in", null, 0], ["out"]]);
  });

  test("a coin that two boxes touch at once is taken once", () => {
    let taken = 0;
    const { run } = play({
      state: { coins: t.table({ position: space.fields().position }) },
      bodies: {
        coins: { body: (api) => api.RigidBodyDesc.fixed(), colliders: (api) => box(api, 3, 1).setSensor(true) },
      },
      rules: {
        setup(world) {
          for (const x of [-1, 1]) world.boxes.spawn({ position: v(x, 3) });
          world.coins.spawn();
        },
        step(world, { engine }) {
          for (const { b: coin } of engine.contacts("boxes", "coins")) {
            taken++;
            world.coins.despawn(coin);
          }
        },
      },
    });
    expect([run(60).coins.size, taken]).toEqual([0, 1]);
  });

  test("a ray finds the level, and a body where a rule has just put it", () => {
    const { inTick } = play();
    inTick((engine, one, world) => {
      const down = (x, filter) => engine.castRay(v(x, 10), v(0, -5), 20, filter);
      expect(down(0)).toMatchObject({ name: "boxes", entity: one, normal: { y: expect.closeTo(1) } });
      expect(down(0, { exclude: one })).toMatchObject({ name: "floor", entity: null, distance: 10, point: v(0, 0) });
      expect(down(0, { only: ["floor"] }).name).toBe("floor");
      one.position.x = 7;
      const fresh = world.boxes.spawn({ position: v(-7, 3) });
      expect([down(0).name, down(7).entity, down(-7).entity]).toEqual(["floor", one, fresh]);
      world.boxes.despawn(one);
      expect(down(7).name).toBe("floor");
      expect(engine.castRay(v(0, 10), v(0, -1), 9)).toBeNull();
    });
  });

  test("a joint holds while its field names a body", () => {
    const { run, inTick } = play(
      {
        columns: { hook: t.ref() },
        state: { hooks: t.table({ position: space.fields().position }) },
        boxes: { joints: { hook: ({ JointData }) => JointData.rope(2, v(0, 0), v(0, 0)) } },
        bodies: { hooks: { body: (api) => api.RigidBodyDesc.fixed(), colliders: () => [] } },
      },
      v(0, 9),
    );
    const hang = (_, one, world) => (one.hook = world.hooks.spawn({ position: v(0, 10) }).id);
    inTick(hang);
    expect(first(run(120).boxes).position.y).toBeCloseTo(8, 1);
    expect(inTick((engine, one) => engine.joint(one, "hook").isValid())).toBe(true);
    inTick((_, one) => (one.hook = 0));
    expect(first(run(60).boxes).position.y).toBeLessThan(1);
    inTick(hang);
    expect(first(run(120).boxes).position.y).toBeGreaterThan(7);
    inTick((_engine, _one, world) => [...world.hooks].forEach((hook) => world.hooks.despawn(hook)));
    expect(first(run(240).boxes).position.y).toBeLessThan(1);
    expect(inTick((engine, one) => engine.joint(one, "hook"))).toBeNull();
  });

  test("a sail turns steadily on a post that it overlaps, but a roped body still rests on its hook", () => {
    const joined = (joint, changes, position) => {
      const post = { body: (api) => api.RigidBodyDesc.fixed(), colliders: (api) => box(api, 0.3, 0.3) };
      const { run, inTick } = play(
        {
          columns: { post: t.ref() },
          state: { posts: t.table({ position: space.fields().position }) },
          boxes: { joints: { post: joint } },
          bodies: { posts: post },
          ...changes,
        },
        position,
      );
      inTick((_, one, world) => (one.post = world.posts.spawn({ position: v(0, 5) }).id));
      return { run, inTick };
    };
    const hinge = ({ JointData }) => JointData.revolute(v(0, 0), v(0, 0), v(0, 0, 1));
    const mill = joined(hinge, { engine: weightless }, v(0, 5));
    mill.run(1);
    mill.inTick((_, one) => (one.angularVelocity = space === flat ? 2 : v(0, 0, 2)));
    const { position, angularVelocity } = first(mill.run(60).boxes);
    expect([position, angularVelocity.z ?? angularVelocity]).toEqual([v(0, 5), 2]);

    const roped = joined(({ JointData }) => JointData.rope(2, v(0, 0), v(0, 0)), {}, v(0, 6));
    expect(first(roped.run(60).boxes).position.y).toBeCloseTo(5.8, 1);
  });

  test("a kinematic body that is put somewhere through Rapier pushes nothing on the way", () => {
    const { run, inTick } = play(
      {
        engine: weightless,
        state: { doors: t.table({ position: space.fields().position }) },
        bodies: {
          doors: { body: (api) => api.RigidBodyDesc.kinematicPositionBased(), colliders: (api) => box(api, 0.5, 1) },
        },
      },
      v(0, 5),
    );
    inTick((_engine, _one, world) => void world.doors.spawn({ position: v(-1, 5) }));
    run(2);
    inTick((engine, _, world) => engine.body(first(world.doors)).setTranslation(v(5, 5), true));
    const world = run(30);
    expect([first(world.doors).position, first(world.boxes).position]).toEqual([v(5, 5), v(0, 5)]);
  });

  test("a body that a rule keeps past a restore is named as the cause", () => {
    const { inTick, simulation } = play();
    const kept = inTick((engine, one) => engine.body(one));
    expect(simulation.state.engine.bytes.length).toBeGreaterThan(0);
    simulation.engine.free();
    expect(() => inTick(() => kept.translation())).toThrow("Keep nothing from ctx.engine between hooks");
  });

  test("a body grows with its field, and what it touches does not begin again", () => {
    const colliders = ({ ColliderDesc }, one) => ColliderDesc.ball(one.radius);
    const columns = { radius: t.float().default(0.5) };
    const { run, inTick } = play({ columns, boxes: { colliders, reshapeOn: ["radius"] } });
    run(120);
    inTick((_, one) => (one.radius = 1));
    expect(inTick((engine) => [...engine.contacts("boxes", "floor")])).toEqual([]);
    expect(first(run(90).boxes).position.y).toBeCloseTo(1, 1);
  });

  test("a kinematic platform that rules move carries its rider", () => {
    const axes = ["x", "y", "z"].slice(0, space.dimensions);
    const { run } = play(
      {
        state: { lifts: t.table(Object.fromEntries(axes.map((axis) => [axis, t.fixed(-99, 99, 1 / 64)]))) },
        bodies: {
          lifts: {
            body: ({ RigidBodyDesc }) => RigidBodyDesc.kinematicPositionBased(),
            colliders: (api) => box(api, 3, 0.5).setTranslation(0, 3, 0).setFriction(2),
            fields: { position: axes },
          },
        },
        rules: { step: (world) => void ((first(world.lifts) ?? world.lifts.spawn()).x += 1 / 32) },
      },
      v(0, 4),
    );
    const world = run(160);
    expect(first(world.lifts).x).toBe(5);
    expect(first(world.boxes).position).toMatchObject({ x: expect.closeTo(5, 0), y: expect.closeTo(4, 1) });
  });

  test("the level and gravity can depend on the options", () => {
    const options = { height: t.int(0, 9).default(4) };
    const level = (api, { height }) => ({ roof: floor(api).setTranslation(0, height + 1, 0) });
    const { run } = play({ game: { options }, engine: { options, level, gravity: ({ height }) => v(0, height) } });
    expect(first(run(120).boxes).position.y).toBeCloseTo(3.5, 1);
  });

  test.each([
    [(_, one, { engine }) => ((one.position.x = NaN), engine.step(0.1)), "boxes[1].position is NaN"],
    [(_, one, { engine }) => engine.applyForce(one, v(1e99, 0)), "applyForce's force is { x: 1e+99, y: 0"],
    [(_, one, { engine }) => engine.applyTorque(one, NaN), "applyTorque's torque"],
    [(_, __, { engine }) => engine.body(undefined), "was given undefined, not an entity"],
    [(world, one, { engine }) => (world.boxes.despawn(one), engine.body(one)), "Entity 1 has no body"],
    [(_, __, { engine }) => engine.contacts("boxes", "flor"), '"flor" is neither a table with bodies nor a part'],
    [(_, one, { engine }) => engine.joint(one, "to"), 'does not declare "to"'],
    [(_, __, { engine }) => engine.step(), "ctx.engine.step(ctx.dt)"],
    [(_, __, { engine }) => engine.step(33), "step takes 0 to 1 seconds"],
    [(_, one, { engine }) => engine.contacts(one, "floor"), "an object in place of a name: boxes, floor"],
    [(_, one, { engine }) => engine.isTouching(one), "isTouching needs another entity or a name"],
    [(_, __, { engine }) => engine.castRay(v(0, 0), v(0, 1), 1, { only: "floor" }), '{ only: ["floor"] }'],
    [(world, one) => world.boxes.teleport(one, v(3, 3)), "boxes.teleport takes no position"],
    [() => space.fields({ range: 9 }), 'space.fields has no setting "range"'],
    ...(space === flat ? [[(_, one, { engine }) => engine.applyImpulse(one, { x: 0, y: 0, z: 1 }), "is 2D"]] : []),
  ])("a wrong call is refused with its cause: %#", (code, cause) => {
    const { inTick } = play();
    expect(() => inTick((engine, one, world) => code(world, one, { engine }))).toThrow(cause);
  });

  test.each([
    [{ engine: { space: undefined } }, "space is missing"],
    [{ engine: { gravty: 1 } }, 'has no setting "gravty"'],
    [{ engine: { gravity: -9.8 } }, "gravity must be { x, y"],
    [{ engine: { lengthUnit: 0 } }, "lengthUnit must be"],
    [{ engine: { level: [] } }, "level must be a function"],
    [{ engine: { level: (api) => [floor(api)] } }, "level must give an object of named parts"],
    [{ engine: { level: (api) => ({ boxes: floor(api) }) } }, "level.boxes has a table's name"],
    [{ engine: { level: () => ({ hill: null }) } }, "level.hill must give a ColliderDesc"],
    [{ engine: { options: { size: t.bool() } } }, "its state or options differ from the game's"],
    [{ game: { state: {} } }, "its state or options differ from the game's"],
    [{ game: { physics: undefined } }, "nothing steps it"],
    [{ bodies: { cars: {} } }, "bodies.cars is not one of the state's tables: boxes"],
    [{ state: { cars: t.table({}) }, bodies: { cars: {} } }, "cars has no position"],
    [{ boxes: { colliders: undefined } }, "bodies.boxes.colliders must be a function"],
    [{ boxes: { colliders: (api) => api.ColliderDesc.ball(-1) } }, "whose shape.radius is -1"],
    [{ boxes: { colliders: (api) => api.ColliderDesc.ball() } }, "whose shape.radius is undefined"],
    [{ boxes: { body: (api) => floor(api) } }, "bodies.boxes.body must give a RigidBodyDesc"],
    [{ boxes: { fields: { position: "pos" } } }, 'names "pos", which is not a field of boxes'],
    [{ boxes: { fields: { position: "velocity" } } }, "boxes.velocity is bound twice"],
    [{ rules: { interest: grid({ cellSize: 9, around: "boxes" }) } }, 'give axes, as in ["position.x"'],
    [{ boxes: { reshapeOn: ["size"] } }, 'reshapeOn names "size"'],
    [{ boxes: { joints: { position() {} } } }, "so it must be t.ref()"],
    [{ columns: { rotation: t.bool() } }, "boxes.rotation is a body's rotation"],
    [{ columns: { velocity: { x: t.float() } } }, "boxes.velocity is a body's velocity"],
    [{ columns: { rotation: space.fields().rotation.ownerOnly() } }, "boxes.rotation is hidden"],
  ])("a wrong declaration is refused with its cause: %#", (changes, cause) => {
    expect(() => play(changes).run(1)).toThrow(cause);
  });
});
