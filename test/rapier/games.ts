// Games on Rapier, each written once for both spaces. Node, workerd and Chromium all load this file.
import { defineGame, defineRules, t } from "edgetick";
import { rapier } from "edgetick/rapier";

/** A vector of that space. */
export const at = (space, x, y, z = 0) => (space.dimensions === 2 ? { x, y } : { x, y, z });

/** A box of these half sizes. Rapier's 2D functions ignore the third number. */
export const box = ({ ColliderDesc }, x, y, z = x) => ColliderDesc.cuboid(x, y, z);
export const floor = (api) => box(api, 100, 1).setTranslation(0, -1, 0);

/** Half-metre boxes on a floor. `bodies`, `game` and `rules` add to it or replace its parts. */
export function boxes(space, { predict = "all", columns = {}, state: more = {}, ...changes } = {}) {
  const state = { boxes: t.table({ ...space.fields(), ...columns }, predict ? { predict } : {}), ...more };
  const engine = rapier({
    space,
    state,
    level: (api) => ({ floor: floor(api) }),
    ...changes.engine,
    bodies: { boxes: { colliders: (api) => box(api, 0.5, 0.5), ...changes.boxes }, ...changes.bodies },
  });
  const game = defineGame({
    name: "boxes",
    seats: { min: 1, max: 4 },
    state,
    engine,
    physics: (_world, ctx) => ctx.engine.step(ctx.dt),
    ...changes.game,
  });
  return defineRules(game, changes.rules ?? {});
}

export function tower(space, game = {}) {
  const setup = (world) => {
    for (let level = 0; level < 10; level++)
      world.boxes.spawn({ position: at(space, 0.02 * (level % 2), level + 0.5) });
  };
  return boxes(space, { game, rules: { setup } });
}

/** A hundred boxes in a pit, which the players and the rules keep throwing about, replacing and counting contacts of. */
export function pit(space, game = { mode: "lockstep", lockstep: { rollback: true } }, rules = {}) {
  const drop = (world, place) =>
    world.boxes.spawn({
      position: at(space, (place % 10) * 1.3 - 6, 1 + Math.floor(place / 10) * 1.3, (place % 3) - 1),
    });
  const walls = (api) =>
    [-9, 9].flatMap((side) => [
      box(api, 1, 90, 9).setTranslation(side, 0, 0),
      ...(space.dimensions === 3 ? [box(api, 9, 90, 1).setTranslation(0, 0, side)] : []),
    ]);
  return boxes(space, {
    state: { hits: t.int(0, 1e9), pushed: t.float() },
    engine: { level: (api) => ({ floor: floor(api), walls: walls(api) }) },
    game: {
      name: `pit${space.dimensions}`,
      input: { move: t.stick() },
      control(world, { move }, ctx) {
        const mine = [...world.boxes][ctx.seat];
        if (move.x || move.y) ctx.engine.applyForce(mine, at(space, 30 * move.x, 0, 30 * move.y));
      },
      ...game,
    },
    rules: {
      setup(world) {
        for (let place = 0; place < 100; place++) drop(world, place);
      },
      step(world, ctx) {
        for (const { impulse } of ctx.engine.contacts("boxes", "boxes")) {
          world.hits++;
          world.pushed += impulse;
        }
        const one = [...world.boxes][ctx.random.int(4, 99)];
        if (ctx.tick % 7 === 0) ctx.engine.applyImpulse(one, at(space, 1, 8, 1));
        if (ctx.tick % 11 === 0) ctx.engine.applyForce(one, at(space, -40, 0));
        if (ctx.tick % 13 === 0) one.velocity.y = 5;
        if (ctx.tick % 50 === 0) {
          world.boxes.despawn(one);
          drop(world, 90 + (ctx.tick % 9));
        }
      },
      ...rules,
    },
  });
}

/**
 * A pendulum, a ball that bounces through a sensor for ever, and a box for each player. The rules keep count of what
 * the joint, the sensor, the contacts and a ray tell them.
 */
export function yard(space, game = {}, rules = {}) {
  const count = () => t.int(0, 1e6);
  const v = (x, y) => at(space, x, y);
  return boxes(space, {
    columns: { hook: t.ref() },
    state: {
      hooks: t.table({ position: space.fields().position }),
      balls: t.table(space.fields(), { predict: "all" }),
      counts: { entered: count(), left: count(), bounced: count(), swungPast: count() },
      longestRope: t.float(),
    },
    boxes: { joints: { hook: ({ JointData }) => JointData.rope(2, v(0, 0), v(0, 0)) } },
    bodies: {
      hooks: { body: (api) => api.RigidBodyDesc.fixed(), colliders: () => [] },
      balls: { colliders: (api) => api.ColliderDesc.ball(0.25) },
    },
    engine: {
      level: (api) => ({ floor: floor(api), zone: box(api, 1, 0.1).setTranslation(-9, 1.5, 0).setSensor(true) }),
    },
    game: {
      name: `yard${space.dimensions}`,
      input: { drive: t.int(-9, 9) },
      control(world, { drive }, ctx) {
        const me = world.boxes.of(ctx.seat);
        if (me && drive) me.velocity.x = drive;
      },
      ...game,
    },
    rules: {
      setup(world) {
        world.boxes.spawn({ position: v(-3, 9), hook: world.hooks.spawn({ position: v(-5, 9) }).id });
        world.balls.spawn({ position: v(-9, 0.5) });
      },
      join: (world, ctx) => void world.boxes.spawn({ position: v(3 * ctx.seat, 0.5) }, { owner: ctx.seat }),
      step(world, { engine }) {
        const { counts } = world;
        counts.entered += [...engine.contacts("balls", "zone")].length;
        counts.left += [...engine.separations("balls", "zone")].length;
        for (const { a: ball } of engine.contacts("balls", "floor")) {
          counts.bounced++;
          ball.velocity.y = 5;
        }
        if (engine.castRay(v(-5, 5), v(0, 1), 9)?.entity?.hook) counts.swungPast++;
        const [{ position }] = world.boxes;
        world.longestRope = Math.max(
          world.longestRope,
          Math.sqrt((position.x + 5) * (position.x + 5) + (position.y - 9) * (position.y - 9)),
        );
      },
      ...rules,
    },
  });
}
