// The Worker and the page both import this file, so both run the same physics. Lengths are in metres.
import { defineGame, t } from "edgetick";
import { rapier } from "edgetick/rapier";
import { space } from "edgetick/rapier/2d";

/** The pitch is a square around (0, 0). This is the distance from there to each wall. */
export const WALL = 9;
export const GOAL_WIDTH = 7;
export const PLAYER_RADIUS = 0.9;
export const BALL_RADIUS = 0.6;
export const GOALS_TO_WIN = 5;
const PUSH_NEWTONS = 2000;

// A body's position, rotation, velocity and angularVelocity.
const body = space.fields({ extent: 2 * WALL, maxSpeed: 100 });
const goals = t.int(0, GOALS_TO_WIN);

const state = {
  // Every page predicts every body, so a kick shows at once.
  players: t.table(body, { predict: "all" }),
  balls: t.table(body, { predict: "all" }),
  score: { red: goals, green: goals },
};

// Gives each entity of these tables a Rapier body, for as long as the entity lives.
const engine = rapier({
  space,
  state,
  // The pitch is seen from above.
  gravity: { x: 0, y: 0 },
  bodies: {
    players: {
      body: ({ RigidBodyDesc }) => RigidBodyDesc.dynamic().lockRotations().setLinearDamping(3),
      colliders: ({ ColliderDesc }) => ColliderDesc.ball(PLAYER_RADIUS).setMass(70),
    },
    balls: {
      body: ({ RigidBodyDesc }) => RigidBodyDesc.dynamic().setLinearDamping(0.6).setAngularDamping(1),
      colliders: ({ ColliderDesc }) => ColliderDesc.ball(BALL_RADIUS).setMass(5).setRestitution(1),
    },
  },
  level: ({ ColliderDesc }) => ({
    // Thick walls, so that nothing is squeezed through one.
    walls: [-1, 1].flatMap((side) => [
      ColliderDesc.cuboid(WALL, 3 * WALL)
        .setTranslation(side * 2 * WALL, 0)
        .setRestitution(0.6),
      ColliderDesc.cuboid(3 * WALL, WALL)
        .setTranslation(0, side * 2 * WALL)
        .setRestitution(0.6),
    ]),
    // A sensor reports a touch, and stops nothing.
    redGoal: ColliderDesc.cuboid(0.5, GOAL_WIDTH / 2 - BALL_RADIUS)
      .setTranslation(-WALL, 0)
      .setSensor(true),
    greenGoal: ColliderDesc.cuboid(0.5, GOAL_WIDTH / 2 - BALL_RADIUS)
      .setTranslation(WALL, 0)
      .setSensor(true),
  }),
});

export const game = defineGame({
  name: "football",
  // Raise this when you deploy a change to the rules, the level or a collider.
  version: 1,
  seats: { min: 1, max: 6 },
  teams: ["red", "green"],
  // Each page is sent the others' inputs, so that it can predict their players too.
  shareInputs: true,
  state,
  engine,
  input: { move: t.stick() },

  // Applies one seat's input for one tick: on the server, and ahead of it on the pages.
  control(world, { move }, ctx) {
    const me = world.players.of(ctx.seat);
    if (me) ctx.engine.applyForce(me, { x: PUSH_NEWTONS * move.x, y: PUSH_NEWTONS * move.y });
  },

  // Runs after every seat's `control`, and is predicted too.
  physics(world, ctx) {
    // A gentle pull to the middle, so that the ball never rests in a corner.
    for (const ball of world.balls) ctx.engine.applyForce(ball, { x: -ball.position.x, y: -ball.position.y });
    ctx.engine.step(ctx.dt);
  },
});
