// Drawing only. The live match, the goal replay and the replay viewer all come through here.
import type { View } from "edgetick";
import * as THREE from "three";
import { CAR, HALF_LENGTH, HALF_WIDTH } from "./arena.ts";
import { Camera } from "./camera.ts";
import type { Pitch } from "./game.ts";
import { GoalReplay } from "./goal-replay.ts";
import { type Source, createHud, nameOf } from "./hud.ts";
import { type Ball, type Car, ballModel, carModel, modelsOf } from "./models.ts";
import { Sparks } from "./sparks.ts";
import { COLOURS, createStadium } from "./stadium.ts";
import { type Vector, ZERO, add, axesOf } from "./vectors.ts";

const TRAIL = { count: 1, speed: 1.5, size: 0.2, seconds: 0.45 };
const BUMP = { count: 8, speed: 7, size: 0.1, seconds: 0.35 };
const TOUCH = { count: 18, speed: 9, size: 0.14, seconds: 0.45 };
const EXPLOSION = { count: 350, speed: 30, size: 0.5, seconds: 1.8 };

export interface PitchView {
  readonly camera: Camera;
  readonly draw: (view: View<Pitch>) => void;
}

export function createView(canvas: HTMLCanvasElement, source: Source): PitchView {
  const renderer = new THREE.WebGLRenderer({ canvas, antialias: true });
  renderer.shadowMap.enabled = true;
  const [camera, sparks, goalReplay] = [new Camera(), new Sparks(), new GoalReplay()];
  const scene = createStadium().add(sparks);
  const updateHud = createHud(canvas.parentElement!, source);
  const drawBalls = modelsOf<Ball>(scene, ballModel);
  const drawCars = modelsOf<Car>(scene, ({ team, owner }) =>
    carModel(team, owner === source.seat ? undefined : nameOf(source, owner)),
  );

  source.on("touch", ({ at, team, impulse }) => sparks.burst(at, COLOURS[team], { ...TOUCH, speed: 4 + impulse / 80 }));
  source.on("bump", ({ at }) => sparks.burst(at, "#ffc857", BUMP));
  source.on("goal", ({ at, team }) => sparks.burst(at, COLOURS[team], EXPLOSION));

  let last = { atMs: performance.now(), shot: "", ball: ZERO };

  function film(view: View<Pitch>, isReplay: boolean, ball: Vector, seconds: number): string {
    const me = view.cars.of(source.seat ?? -1);
    const shot = isReplay ? "replay" : `kick-off ${view.kickOffTick}`;
    const eased = shot === last.shot ? seconds : Infinity;
    if (isReplay) camera.watch({ x: ball.x * 0.6 + Math.sign(ball.x) * 6, y: 6, z: ball.z * 0.4 + 15 }, ball, eased);
    else if (me) camera.chase(me, ball, eased);
    else camera.watch({ x: (ball.x * 28) / HALF_LENGTH, y: 17, z: HALF_WIDTH + 8 }, ball, eased);
    return shot;
  }

  function draw(live: View<Pitch>): void {
    const atMs = performance.now();
    const seconds = (atMs - last.atMs) / 1000;
    const replayed = goalReplay.frame(live, source.time);
    const view = replayed ?? live;
    const ball = [...view.balls][0]?.position ?? last.ball;
    drawCars(view.cars, seconds);
    drawBalls(view.balls, seconds);
    for (const { boosting, position, rotation } of view.cars)
      if (boosting) sparks.burst(add(position, axesOf(rotation).forward, -CAR.x - 0.8), "#ff8a3d", TRAIL);
    sparks.advance(Math.min(seconds, 0.1));
    fit(renderer, camera);
    last = { atMs, shot: film(view, replayed !== undefined, ball, seconds), ball };
    renderer.render(scene, camera);
    updateHud(live);
  }
  return { camera, draw };
}

function fit(renderer: THREE.WebGLRenderer, camera: Camera): void {
  const { clientWidth, clientHeight, width, height } = renderer.domElement;
  const ratio = Math.min(devicePixelRatio, 2);
  const [wide, high] = [Math.round(clientWidth * ratio), Math.round(clientHeight * ratio)];
  if (wide !== width || high !== height) renderer.setSize(wide, high, false);
  camera.aspect = wide / high;
}
