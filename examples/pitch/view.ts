// Drawing only. The live match, the goal replay and the replay viewer all come through here.
import type { View } from "edgetick";
import { CAR, HALF_LENGTH, HALF_WIDTH } from "./arena.ts";
import { Camera } from "./camera.ts";
import type { Pitch } from "./game.ts";
import { type Bodies, GoalReplay } from "./goal-replay.ts";
import { type Source, createHud, nameOf } from "./hud.ts";
import { type Ball, type Car, ballModel, carModel, modelsOf } from "./models.ts";
import { Screen } from "./screen.ts";
import { Sparks } from "./sparks.ts";
import { COLOURS, createStadium } from "./stadium.ts";
import { type Vector, ZERO, add, axesOf, length } from "./vectors.ts";

const EXHAUST = { count: 1, speed: 1.5, size: 0.16, seconds: 0.4 };
const STREAK = { count: 1, speed: 1, size: 0.3, seconds: 0.5 };
const BUMP = { count: 8, speed: 7, size: 0.1, seconds: 0.35 };
const TOUCH = { count: 18, speed: 9, size: 0.14, seconds: 0.45 };
const EXPLOSION = { count: 350, speed: 30, size: 0.5, seconds: 1.8 };
/** A ball that is faster than this, in metres a second, leaves a streak. */
const STREAK_SPEED = 18;

export interface PitchView {
  readonly camera: Camera;
  /** `time` is in seconds, on any clock that keeps pace with the match. */
  readonly draw: (view: View<Pitch>, time: number) => void;
}

export function createView(canvas: HTMLCanvasElement, source: Source): PitchView {
  const [screen, camera, sparks, goalReplay] = [new Screen(canvas), new Camera(), new Sparks(), new GoalReplay()];
  const scene = createStadium().add(sparks);
  const updateHud = createHud(canvas.parentElement!, source);
  const drawBalls = modelsOf<Ball>(scene, ballModel);
  const drawCars = modelsOf<Car>(scene, ({ team, owner }) =>
    carModel(team, owner === source.seat ? undefined : nameOf(source, owner)),
  );
  let last = { atMs: performance.now(), shot: "", ball: ZERO };
  let tremor = 0;

  // A predicted event fires at once, and not again when the server confirms it.
  source.on("touch", ({ at, team, impulse }) => sparks.burst(at, COLOURS[team], { ...TOUCH, speed: 4 + impulse / 80 }));
  source.on("bump", ({ at }) => sparks.burst(at, "#ffc857", BUMP));
  source.on("goal", ({ at, team }) => {
    sparks.burst(at, COLOURS[team], EXPLOSION);
    if (!matchMedia("(prefers-reduced-motion)").matches) tremor = 0.06;
  });

  function leaveTrails({ cars, balls }: Bodies): void {
    for (const { boosting, position, rotation } of cars)
      if (boosting) sparks.burst(add(position, axesOf(rotation).forward, -CAR.x - 0.8), "#ff8a3d", EXHAUST);
    for (const { position, velocity } of balls)
      if (length(velocity) > STREAK_SPEED) sparks.burst(position, "#cfe6ff", STREAK);
  }

  /** Moves the camera, and gives the name of its shot. It cuts from one shot to the next. */
  function film(view: View<Pitch>, isReplay: boolean, ball: Vector, seconds: number): string {
    const me = view.cars.of(source.seat ?? -1);
    const shot = isReplay ? "replay" : `kick-off ${view.kickOffTick}`;
    const eased = shot === last.shot ? seconds : Infinity;
    camera.aspect = screen.aspect;
    if (isReplay) camera.watch({ x: ball.x * 0.6 + Math.sign(ball.x) * 2, y: 7, z: ball.z * 0.4 + 18 }, ball, eased);
    else if (me) camera.chase(me, ball, eased);
    else camera.watch({ x: (ball.x * 28) / HALF_LENGTH, y: 17, z: HALF_WIDTH + 8 }, ball, eased);
    camera.shake((tremor *= 0.02 ** seconds));
    return shot;
  }

  function draw(view: View<Pitch>, time: number): void {
    const atMs = performance.now();
    const seconds = (atMs - last.atMs) / 1000;
    const replayed = goalReplay.frame(view, time);
    const bodies = replayed ?? view;
    const ball = [...bodies.balls][0]?.position ?? last.ball;
    drawCars(bodies.cars, seconds);
    drawBalls(bodies.balls, seconds);
    leaveTrails(bodies);
    sparks.advance(Math.min(seconds, 0.1));
    last = { atMs, shot: film(view, replayed !== undefined, ball, seconds), ball };
    screen.draw(scene, camera, seconds);
    updateHud(view);
  }
  return { camera, draw };
}
