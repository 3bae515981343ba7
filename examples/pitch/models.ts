// The cars and the ball. Each is put exactly where the view says: it is already smooth.
import type { ViewEntity } from "edgetick";
import * as THREE from "three";
import { BALL_RADIUS, CAR, RIDE_HEIGHT, type Team } from "./arena.ts";
import type { Pitch } from "./game.ts";
import { COLOURS, box, paint } from "./stadium.ts";
import { axesOf, dot } from "./vectors.ts";

export type Car = ViewEntity<Pitch, "cars">;
export type Ball = ViewEntity<Pitch, "balls">;

export interface Model<Entity> {
  readonly root: THREE.Object3D;
  pose(entity: Entity, seconds: number): void;
}

const WHEEL_RADIUS = 0.42;
const matte = (color: THREE.ColorRepresentation): THREE.Material =>
  new THREE.MeshLambertMaterial({ color, flatShading: true });
const glowing = (color: THREE.ColorRepresentation): THREE.Material => new THREE.MeshBasicMaterial({ color });

/** A side view, as x and y in turn, made solid. */
function profile(outline: number[], width: number, material: THREE.Material): THREE.Mesh {
  const points = outline.flatMap((x, at) => (at % 2 ? [] : new THREE.Vector2(x, outline[at + 1])));
  const bevel = { bevelSegments: 1, bevelSize: 0.06, bevelThickness: 0.08 };
  const solid = new THREE.ExtrudeGeometry(new THREE.Shape(points), { depth: width, ...bevel });
  return new THREE.Mesh(solid.translate(0, 0, -width / 2), material);
}

function wheel(x: number, z: number): THREE.Object3D {
  const disc = (radius: number, width: number, sides: number, colour: string): THREE.Mesh =>
    new THREE.Mesh(new THREE.CylinderGeometry(radius, radius, width, sides).rotateX(Math.PI / 2), matte(colour));
  const whole = new THREE.Group().add(disc(WHEEL_RADIUS, 0.36, 10, "#1a1c26"), disc(0.22, 0.4, 5, "#d7dcea"));
  whole.position.set(x, WHEEL_RADIUS - RIDE_HEIGHT, z);
  return whole;
}

function nameplate(name: string): THREE.Sprite {
  const map = paint(256, 48, (pen) => {
    Object.assign(pen, { font: "600 28px system-ui", textAlign: "center", fillStyle: "#fff", shadowBlur: 5 });
    pen.shadowColor = "#000";
    pen.fillText(name, 128, 34, 244);
  });
  const sprite = new THREE.Sprite(new THREE.SpriteMaterial({ map, sizeAttenuation: false, depthWrite: false }));
  sprite.scale.set(0.24, 0.045, 1);
  sprite.center.y = -0.2;
  sprite.position.y = 0.9;
  return sprite;
}

export function carModel(team: Team, name?: string): Model<Car> {
  const [body, trim] = [matte(COLOURS[team]), matte("#20263a")];
  const wheels = [0.82, -0.82].flatMap((x) => [wheel(x, CAR.z - 0.05), wheel(x, 0.05 - CAR.z)]);
  const cone = new THREE.ConeGeometry(0.24, 1.6, 6).translate(0, 0.8, 0).rotateZ(Math.PI / 2);
  const flame = new THREE.Mesh(cone, glowing("#ffd166"));
  flame.position.x = -CAR.x;
  const root = new THREE.Group().add(
    profile([-1.25, -0.3, 1.25, -0.3, 1.27, -0.08, 0.5, 0.17, -1.25, 0.24], 1.3, body),
    profile([-0.95, 0.2, 0.5, 0.15, 0, 0.52, -0.6, 0.54], 0.9, trim),
    box([0.66, 0.05, 0.96], [-0.3, 0.61, 0], body),
    box([0.66, 0.06, 0.24], [-0.3, 0.62, 0], matte("#fff")),
    box([0.4, 0.06, 1.7], [-1.25, 0.64, 0], body),
    box([0.14, 0.26, 0.44], [-1.34, 0, 0], trim),
    ...[0.48, -0.48].flatMap((z) => [
      box([0.12, 0.36, 0.08], [-1.18, 0.45, z], trim),
      box([0.08, 0.12, 0.3], [1.32, -0.14, z], glowing("#fff6d8")),
      box([0.08, 0.12, 0.32], [-1.3, 0.08, z], glowing("#ffb38a")),
    ]),
    ...wheels,
  );
  root.traverse((part) => (part.castShadow = true));
  root.add(flame, ...(name ? [nameplate(name)] : []));
  return {
    root,
    pose(car, seconds) {
      root.position.copy(car.position);
      root.quaternion.set(car.rotation.x, car.rotation.y, car.rotation.z, car.rotation.w);
      const rolled = (dot(car.velocity, axesOf(car.rotation).forward) * seconds) / WHEEL_RADIUS;
      for (const { rotation, position } of wheels)
        rotation.set(0, position.x > 0 ? -0.45 * car.steer : 0, rotation.z - rolled);
      flame.visible = car.boosting;
      flame.scale.x = 0.7 + Math.random() * 0.6;
    },
  };
}

/** The faces around each of an icosahedron's twelve points are dark, which makes a football. */
function football(): THREE.BufferGeometry {
  const cornersOf = ({ attributes: { position } }: THREE.BufferGeometry): THREE.Vector3[] =>
    Array.from({ length: position!.count }, (_, at) => new THREE.Vector3().fromBufferAttribute(position!, at));
  const geometry = new THREE.IcosahedronGeometry(BALL_RADIUS, 2);
  const points = cornersOf(new THREE.IcosahedronGeometry(BALL_RADIUS));
  const isPoint = cornersOf(geometry).map((corner) => points.some((point) => point.distanceTo(corner) < 0.01));
  const shades = isPoint.map((_, at) => (isPoint.slice(at - (at % 3), at - (at % 3) + 3).includes(true) ? 0.02 : 1.5));
  const colours = shades.flatMap((shade) => [shade, shade, shade]);
  return geometry.setAttribute("color", new THREE.Float32BufferAttribute(colours, 3));
}

export function ballModel(): Model<Ball> {
  const ball = new THREE.Mesh(football(), new THREE.MeshLambertMaterial({ vertexColors: true, emissive: "#1c1f2b" }));
  ball.castShadow = true;
  // A ring on the grass tells where a high ball is.
  const ring = new THREE.Mesh(new THREE.RingGeometry(1.3, 1.45, 32).rotateX(-Math.PI / 2), glowing("#e9fff0"));
  return {
    root: new THREE.Group().add(ball, ring),
    pose({ position, rotation }) {
      ball.position.copy(position);
      ball.quaternion.set(rotation.x, rotation.y, rotation.z, rotation.w);
      ring.position.set(position.x, 0.04, position.z);
    },
  };
}

/** Keeps one model in the scene for each entity of a table. Call the result on every frame. */
export function modelsOf<Entity extends { readonly key: number }>(
  scene: THREE.Scene,
  make: (entity: Entity) => Model<Entity>,
): (table: Iterable<Entity>, seconds: number) => void {
  let models = new Map<number, Model<Entity>>();
  return (table, seconds) => {
    const present = new Map<number, Model<Entity>>();
    for (const entity of table) {
      const model = models.get(entity.key) ?? make(entity);
      if (!model.root.parent) scene.add(model.root);
      model.pose(entity, seconds);
      present.set(entity.key, model);
    }
    for (const [key, { root }] of models) if (!present.has(key)) discard(root);
    models = present;
  };
}

function discard(root: THREE.Object3D): void {
  root.removeFromParent().traverse((part) => {
    if (part instanceof THREE.Mesh) (part.geometry as THREE.BufferGeometry).dispose();
    if (part instanceof THREE.Sprite) part.material.map?.dispose();
  });
}
