// The map never changes, so it is code that both sides import, and costs nothing on the wire.
import { math } from "edgetick";

export const SIZE = 2800;

/**
 * A seat is sent the nine cells around it, so it sees at least one cell in every direction. The screen shows less than
 * that (`SIGHT`), and so nothing pops in where it can be seen, even though the camera is predicted ahead of the server.
 */
export const CELL_SIZE = 760;
export const SIGHT = 560;

export interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Wall extends Point {
  readonly width: number;
  readonly height: number;
}

/** One quarter is laid out, and turned three times about the centre, so that no corner is better than another. */
function fourTimes(walls: readonly Wall[]): Wall[] {
  const turn = ({ x, y, width, height }: Wall): Wall => ({ x: SIZE - y - height, y: x, width: height, height: width });
  return walls.flatMap((wall) => [wall, turn(wall), turn(turn(wall)), turn(turn(turn(wall)))]);
}

function spots(...points: readonly [x: number, y: number][]): Point[] {
  return fourTimes(points.map(([x, y]) => ({ x, y, width: 0, height: 0 }))).map(({ x, y }) => ({ x, y }));
}

const QUARTER: readonly [x: number, y: number, width: number, height: number][] = [
  [-60, -60, SIZE + 60, 60],
  [220, 220, 120, 120],
  [560, 180, 40, 280],
  [180, 580, 280, 40],
  [660, 660, 160, 160],
  [860, 300, 280, 40],
  [1320, 160, 80, 160],
  [1020, 560, 80, 80],
  [1280, 620, 240, 40],
  [320, 860, 40, 260],
  [560, 1020, 80, 80],
  [980, 880, 40, 180],
  [780, 1240, 160, 40],
  [1180, 1180, 100, 100],
  [1300, 920, 200, 40],
];

export const WALLS = fourTimes(QUARTER.map(([x, y, width, height]) => ({ x, y, width, height })));
export const SPAWNS = spots([120, 120], [740, 140], [140, 760], [1200, 460], [480, 1260], [860, 960], [900, 500]);
export const PICKUP_SPOTS = {
  health: spots([460, 460], [1400, 790]),
  rail: spots([1120, 1000], [1000, 180], [200, 1000]),
  spread: [...spots([740, 1100]), { x: SIZE / 2, y: SIZE / 2 }],
};

export function distance(a: Point, b: Point): number {
  return math.hypot(a.x - b.x, a.y - b.y);
}

export function bearing(from: Point, to: Point): number {
  return math.atan2(to.y - from.y, to.x - from.x);
}

/** The wall within `margin` of a point, if there is one. */
export function wallAt({ x, y }: Point, margin: number): Wall | undefined {
  return WALLS.find(
    (wall) =>
      x > wall.x - margin &&
      x < wall.x + wall.width + margin &&
      y > wall.y - margin &&
      y < wall.y + wall.height + margin,
  );
}

/** It uses `math`, not `Math`, so that every browser predicts the very bits that the server computes. */
export class Ray {
  readonly #from: Point;
  readonly #dx: number;
  readonly #dy: number;

  constructor({ x, y }: Point, heading: number) {
    this.#from = { x, y };
    this.#dx = math.cos(heading);
    this.#dy = math.sin(heading);
  }

  at(length: number): Point {
    return { x: this.#from.x + this.#dx * length, y: this.#from.y + this.#dy * length };
  }

  /** How far it goes before it comes within `margin` of a wall, up to `range`. */
  toWall(range: number, margin = 0): number {
    const { x, y } = this.#from;
    let nearest = range;
    for (const wall of WALLS) {
      const left = (wall.x - margin - x) / this.#dx;
      const right = (wall.x + wall.width + margin - x) / this.#dx;
      const top = (wall.y - margin - y) / this.#dy;
      const bottom = (wall.y + wall.height + margin - y) / this.#dy;
      const enters = Math.max(Math.min(left, right), Math.min(top, bottom), 0);
      const exits = Math.min(Math.max(left, right), Math.max(top, bottom));
      if (enters < exits && enters < nearest) nearest = enters;
    }
    return nearest;
  }

  /** How far it goes before it touches a circle, or Infinity if it misses. */
  toCircle(centre: Point, radius: number): number {
    const x = centre.x - this.#from.x;
    const y = centre.y - this.#from.y;
    const along = x * this.#dx + y * this.#dy;
    const aside = x * this.#dy - y * this.#dx;
    if (along < 0 || Math.abs(aside) > radius) return Infinity;
    return Math.max(0, along - math.sqrt(radius * radius - aside * aside));
  }
}
