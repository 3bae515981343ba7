// The world's fields, and the Rapier bodies that go with them.
import { t } from "edgetick";
import { rapier } from "edgetick/rapier";
import { space } from "edgetick/rapier/3d";
import { BALL_RADIUS, CAR, GOAL, HALF_LENGTH, HEIGHT, NETS, type Panel, RAMPS, WALLS, normalOf } from "./arena.ts";
import { subtract } from "./vectors.ts";

/** A body's position, rotation, velocity and angularVelocity. Rapier writes them, and writing one moves the body. */
const body = space.fields({ extent: 64, maxSpeed: 64 });

export const state = {
  phase: t.enum(["play", "goal", "replay"]),
  score: { red: t.int(0, 99), blue: t.int(0, 99) },
  ticksLeft: t.int(0, 54_000),
  /** The cars wait until this tick. A page knows it beforehand, so it predicts the start exactly. */
  kickOffTick: t.int(0, 2 ** 31),
  cars: t.table(
    {
      ...body,
      team: t.enum(["red", "blue"]),
      fuel: t.fixed(0, 1, 1 / 1024),
      steer: t.fixed(-1, 1, 1 / 64),
      boosting: t.bool(),
      grounded: t.bool(),
      canFlip: t.bool(),
      flipTicks: t.int(0, 60),
    },
    // Every page predicts every car and the ball, so that things which touch are drawn at the same moment.
    { predict: "all" },
  ),
  /** `red` and `blue` are the last car of each team to touch it. */
  balls: t.table({ ...body, red: t.ref(), blue: t.ref() }, { predict: "all" }),
};

/** A panel's corners, and the same again a metre further out, since a collider needs some thickness. */
function slab(panel: Panel): Float32Array {
  const corners = [...panel, ...panel.map((corner) => subtract(corner, normalOf(panel)))];
  return new Float32Array(corners.flatMap(({ x, y, z }) => [x, y, z]));
}

// The server keeps one Rapier world for each match, and each page keeps one of its own to predict with.
export const engine = rapier({
  space,
  state,
  gravity: { x: 0, y: -16, z: 0 },
  bodies: {
    cars: {
      // Two cars can close by most of a metre in a tick, so they look that far ahead.
      body: ({ RigidBodyDesc }) => RigidBodyDesc.dynamic().setSoftCcdPrediction(1),
      // The chassis slides. Grip comes from the wheels, in car.ts.
      colliders: ({ ColliderDesc, CoefficientCombineRule }) =>
        ColliderDesc.cuboid(CAR.x, CAR.y, CAR.z)
          .setMass(180)
          .setFriction(0)
          .setFrictionCombineRule(CoefficientCombineRule.Min)
          .setRestitution(0.2),
    },
    balls: {
      body: ({ RigidBodyDesc }) => RigidBodyDesc.dynamic().setLinearDamping(0.3).setAngularDamping(0.4),
      colliders: ({ ColliderDesc, CoefficientCombineRule }) =>
        ColliderDesc.ball(BALL_RADIUS)
          .setMass(30)
          .setRestitution(0.65)
          .setRestitutionCombineRule(CoefficientCombineRule.Max),
    },
  },
  level: ({ ColliderDesc }) => {
    // The ball touches a sensor once all of it is over the line.
    const sensor = (end: number): InstanceType<typeof ColliderDesc> =>
      ColliderDesc.cuboid(2, GOAL.height, GOAL.halfWidth)
        .setTranslation(end * (HALF_LENGTH + 2 * BALL_RADIUS + 2), 0, 0)
        .setSensor(true);
    return {
      floor: ColliderDesc.cuboid(60, 2, 60).setTranslation(0, -2, 0),
      roof: ColliderDesc.cuboid(60, 2, 60).setTranslation(0, HEIGHT + 2, 0),
      walls: [...RAMPS, ...WALLS].map((panel) => ColliderDesc.convexHull(slab(panel))),
      nets: NETS.map((panel) => ColliderDesc.convexHull(slab(panel))),
      goals: [sensor(1), sensor(-1)],
    };
  },
});
