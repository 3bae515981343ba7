// The map, in pixels. Red holds the left half and blue the right.
import { math } from "edgetick";

export type Team = "red" | "blue";

export interface Point {
  readonly x: number;
  readonly y: number;
}

export const WIDTH = 960;
export const HEIGHT = 600;
export const PLAYER_RADIUS = 10;
export const BASE_RADIUS = 44;
export const BASES = { red: { x: 90, y: 300 }, blue: { x: 870, y: 300 } };
export const ROCKS = [
  { x: 480, y: 170, radius: 44 },
  { x: 480, y: 430, radius: 44 },
  { x: 290, y: 110, radius: 30 },
  { x: 290, y: 490, radius: 30 },
  { x: 670, y: 110, radius: 30 },
  { x: 670, y: 490, radius: 30 },
];

export const rivalOf = (team: Team): Team => (team === "red" ? "blue" : "red");
export const halfOf = ({ x }: Point): Team => (x < WIDTH / 2 ? "red" : "blue");
// `math` gives the same bits in every JavaScript engine, which `Math.hypot` does not.
export const distance = (a: Point, b: Point): number => math.hypot(a.x - b.x, a.y - b.y);
