// The scenery: grass, ramps, glass, goals, stands and lights. None of it moves.
import * as THREE from "three";
import { GOAL, HALF_LENGTH, HALF_WIDTH, NETS, type Panel, RAMPS, WALLS } from "./arena.ts";

export const COLOURS = { red: new THREE.Color("#ff4d5e"), blue: new THREE.Color("#3d9bff") };
const SKY = "#141a3c";
const PIXELS_A_METRE = 16;
const STAND_ROWS = 9;

/** The colour of the team that defends that end, fading to violet at the halfway line. */
function tintAt(x: number): THREE.Color {
  return COLOURS.red.clone().lerp(COLOURS.blue, THREE.MathUtils.smoothstep(x, -12, 12));
}

/** A texture that is painted on a canvas. */
export function paint(width: number, height: number, draw: (pen: CanvasRenderingContext2D) => void): THREE.Texture {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  draw(canvas.getContext("2d")!);
  return Object.assign(new THREE.CanvasTexture(canvas), { colorSpace: THREE.SRGBColorSpace, anisotropy: 8 });
}

function grass(): THREE.Mesh {
  const [x, z] = [HALF_LENGTH + GOAL.depth, HALF_WIDTH];
  const map = paint(2 * x * PIXELS_A_METRE, 2 * z * PIXELS_A_METRE, (pen) => {
    pen.setTransform(PIXELS_A_METRE, 0, 0, PIXELS_A_METRE, x * PIXELS_A_METRE, z * PIXELS_A_METRE);
    for (let stripe = -x; stripe < x; stripe += 6) {
      pen.fillStyle = stripe % 12 ? "#2f8f55" : "#287f4b";
      pen.fillRect(stripe, -z, 6, 2 * z);
    }
    Object.assign(pen, { strokeStyle: "#e9fff0cc", lineWidth: 0.3 });
    for (const end of [-1, 1]) {
      pen.fillStyle = end < 0 ? "#c2384a" : "#2a72c4";
      pen.fillRect(end * (HALF_LENGTH - 6), -10, end * 12, 20);
      pen.strokeRect(end * HALF_LENGTH, -10, -end * 6, 20);
      pen.strokeRect(end * HALF_LENGTH, -16, -end * 14, 32);
    }
    pen.stroke(new Path2D(`M0 ${-z}V${z} M8 0A8 8 0 0 0 -8 0A8 8 0 0 0 8 0`));
  });
  const plane = new THREE.PlaneGeometry(2 * x, 2 * z).rotateX(-Math.PI / 2);
  return Object.assign(new THREE.Mesh(plane, new THREE.MeshLambertMaterial({ map })), { receiveShadow: true });
}

/** Gives each point the colour of its end of the arena. */
function tinted(points: THREE.Vector3Like[]): THREE.BufferGeometry {
  const colours = new THREE.Float32BufferAttribute(points.flatMap(({ x }) => tintAt(x).toArray()), 3); // oxfmt-ignore
  const geometry = new THREE.BufferGeometry().setFromPoints(points.map((point) => new THREE.Vector3().copy(point)));
  return geometry.setAttribute("color", colours);
}

function faces(panels: Panel[], look: THREE.MeshLambertMaterialParameters): THREE.Mesh {
  const geometry = tinted(panels.flatMap((panel) => [0, 1, 2, 0, 2, 3].map((corner) => panel[corner]!)));
  const material = { vertexColors: true, flatShading: true, side: THREE.DoubleSide, ...look };
  geometry.computeVertexNormals();
  return new THREE.Mesh(geometry, new THREE.MeshLambertMaterial(material));
}

/** Lines across each panel, both ways, about `gap` metres apart. */
function lattice(panels: Panel[], gap: number, opacity: number): THREE.LineSegments {
  const points = panels.flatMap((panel) =>
    [0, 1].flatMap((turn) => {
      const [a, b, c, d] = [0, 1, 2, 3].map((corner) => new THREE.Vector3().copy(panel[(corner + turn) % 4]!));
      const count = Math.max(1, Math.round(a!.distanceTo(b!) / gap));
      const shares = Array.from({ length: count + 1 }, (_, line) => line / count);
      return shares.flatMap((share) => [a!.clone().lerp(b!, share), d!.clone().lerp(c!, share)]);
    }),
  );
  const material = new THREE.LineBasicMaterial({ vertexColors: true, transparent: true, opacity });
  return new THREE.LineSegments(tinted(points), material);
}

export function box(size: THREE.Vector3Tuple, at: THREE.Vector3Tuple, material: THREE.Material): THREE.Mesh {
  return new THREE.Mesh(new THREE.BoxGeometry(...size).translate(...at), material);
}

function goalFrame(end: number): THREE.Mesh[] {
  const [x, { halfWidth, height }] = [end * (HALF_LENGTH + 0.2), GOAL];
  const glow = new THREE.MeshBasicMaterial({ color: tintAt(x).offsetHSL(0, 0, 0.08) });
  const posts = [1, -1].map((side) => box([0.5, height, 0.5], [x, height / 2, side * (halfWidth + 0.2)], glow));
  return [...posts, box([0.5, 0.5, 2 * halfWidth + 0.9], [x, height + 0.2, 0], glow)];
}

/** A point on a rounded rectangle around the arena. */
function around(angle: number, margin: number, y: number): THREE.Vector3 {
  const squared = (value: number): number => Math.sign(value) * Math.abs(value) ** 0.45;
  const [x, z] = [HALF_LENGTH + GOAL.depth + margin, HALF_WIDTH + margin];
  return new THREE.Vector3(squared(Math.cos(angle)) * x, y, squared(Math.sin(angle)) * z);
}

function stands(): THREE.Object3D[] {
  const steps: Panel[] = [];
  const fans: THREE.Vector3[] = [];
  for (let row = 0; row < STAND_ROWS; row++) {
    const [margin, y] = [6 + 2 * row, 3 + 1.4 * row];
    for (let part = 0; part < 32; part++) {
      const edge = (out: number, height: number): THREE.Vector3[] =>
        [part, part + 1].map((at) => around((at * Math.PI) / 16, margin + out, height));
      const [from, to] = edge(0.8, y + 0.5) as [THREE.Vector3, THREE.Vector3];
      const lip = edge(0, y).reverse();
      steps.push([...edge(0, row ? y - 1.4 : 0), ...lip], [...edge(2, y), ...lip]);
      for (let along = 0; along < from.distanceTo(to); along += 1.3)
        if (Math.random() < 0.7) fans.push(from.clone().lerp(to, along / from.distanceTo(to)));
    }
  }
  const crowd = new THREE.InstancedMesh(
    new THREE.OctahedronGeometry(0.55),
    new THREE.MeshLambertMaterial(),
    fans.length,
  );
  fans.forEach((place, index) => {
    crowd.setMatrixAt(index, new THREE.Matrix4().setPosition(place));
    crowd.setColorAt(index, tintAt(place.x + 60 * (Math.random() - 0.5)).offsetHSL(0, -0.2, Math.random() * 0.5 - 0.3));
  });
  return [faces(steps, { color: "#262c4d", vertexColors: false }), crowd];
}

function floodlight(corner: number): THREE.Object3D {
  const mast = new THREE.Group().add(
    box([0.8, 32, 0.8], [0, 16, -1], new THREE.MeshLambertMaterial({ color: "#39416b" })),
    ...[-3, -1, 1, 3].flatMap((x) =>
      [31, 33].map((y) => box([1.6, 1.6, 0.4], [x, y, 0], new THREE.MeshBasicMaterial({ color: "#fff6d8" }))),
    ),
  );
  mast.position.copy(around(((corner + 0.5) * Math.PI) / 2, 25, 0));
  mast.lookAt(0, 0, 0);
  return mast;
}

/** A dusk that is warm at the horizon. */
function sky(): THREE.Texture {
  const texture = paint(512, 256, (pen) => {
    const gradient = pen.createLinearGradient(0, 0, 0, 256);
    const stops = { "#0a0f2c": 0.1, "#232a6b": 0.3, "#7b4596": 0.41, "#ff9a6b": 0.47, [SKY]: 0.5 };
    for (const [colour, at] of Object.entries(stops)) gradient.addColorStop(at, colour);
    pen.fillStyle = gradient;
    pen.fillRect(0, 0, 512, 256);
  });
  return Object.assign(texture, { mapping: THREE.EquirectangularReflectionMapping });
}

export function createStadium(): THREE.Scene {
  const sun = Object.assign(new THREE.DirectionalLight("#fff3dd", 2.2), { castShadow: true });
  sun.position.set(0, 60, 14);
  sun.shadow.mapSize.set(2048, 1024);
  Object.assign(sun.shadow.camera, { left: -50, right: 50, top: 30, bottom: -30 });
  return Object.assign(new THREE.Scene(), { background: sky() }).add(
    sun,
    new THREE.HemisphereLight("#c5d2ff", "#4a4468", 1.7),
    grass(),
    box([200, 1, 200], [0, -0.6, 0], new THREE.MeshBasicMaterial({ color: "#17322c" })),
    // From behind, a ramp is not drawn, so it never hides a car from the camera.
    faces(RAMPS, { color: "#b4b9d6", emissive: "#0e1126", side: THREE.FrontSide }),
    lattice(RAMPS, 99, 0.9),
    lattice(WALLS, 5, 0.35),
    faces(NETS, { transparent: true, opacity: 0.3, depthWrite: false }),
    lattice(NETS, 0.8, 0.7),
    ...[1, -1].flatMap(goalFrame),
    ...stands(),
    ...[0, 1, 2, 3].map(floodlight),
  );
}
