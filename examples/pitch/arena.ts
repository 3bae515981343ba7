// The arena's shape, in metres. Rapier's colliders and the page's meshes are both made from these panels.
import { type Vector, cross, dot, subtract, unit } from "./vectors.ts";

export const HALF_LENGTH = 42;
export const HALF_WIDTH = 28;
export const HEIGHT = 18;
export const GOAL = { halfWidth: 8, height: 6.5, depth: 6 };
export const BALL_RADIUS = 1.25;
/** Half a car's length, height and width. */
export const CAR: Vector = { x: 1.3, y: 0.35, z: 0.85 };
/** How far a car's centre is above the ground. */
export const RIDE_HEIGHT = 0.65;

export type Team = "red" | "blue";
/** Which way along x each team attacks. */
export const ATTACKS = { red: 1, blue: -1 };

/** Four corners, in order around a flat face. */
export type Panel = readonly Vector[];

/** The way that a panel faces: its corners run anticlockwise when seen from that side. */
export function normalOf([a, b, c, d]: Panel): Vector {
  return unit(cross(subtract(c!, a!), subtract(d!, b!)));
}

function facingIn(panel: Panel): Panel {
  return dot(normalOf(panel), subtract({ x: 0, y: 3, z: 0 }, panel[0]!)) > 0 ? panel : panel.toReversed();
}

const CORNER = 9;
/** The ramp at the foot of the walls, as steps of [distance from the wall, height]. Cars drive up it. */
const RAMP = [[4, 0], [2.4, 0.3], [1.1, 1.1], [0.3, 2.4], [0, 4]] as const; // oxfmt-ignore

/** A line along one side of the arena, from goal post to goal post. The ramp tapers to nothing at each post. */
function contour(side: number, inset: number, y: number): Vector[] {
  const [x, z, cut] = [HALF_LENGTH - inset, HALF_WIDTH - inset, CORNER - inset * 0.6];
  const quarter = [
    { x: HALF_LENGTH, y: y === HEIGHT ? y : 0, z: side * GOAL.halfWidth },
    { x, y, z: side * (GOAL.halfWidth + 6) },
    { x, y, z: side * (z - cut) },
    { x: x - cut, y, z: side * z },
  ];
  return [...quarter, ...quarter.map((point) => ({ ...point, x: -point.x })).reverse()];
}

function between(low: Vector[], high: Vector[]): Panel[] {
  return low.slice(1).map((next, at) => facingIn([low[at]!, next, high[at + 1]!, high[at]!]));
}

/** A goal's left side, back and right side, at one height. */
function goalContour(end: number, y: number): Vector[] {
  const [line, back, z] = [end * HALF_LENGTH, end * (HALF_LENGTH + GOAL.depth), GOAL.halfWidth];
  return [{ x: line, y, z }, { x: back, y, z }, { x: back, y, z: -z }, { x: line, y, z: -z }]; // oxfmt-ignore
}

const mouth = (end: number, y: number): Vector[] => goalContour(end, y).filter(({ x }) => x === end * HALF_LENGTH);

export const RAMPS: Panel[] = [1, -1].flatMap((side) => {
  const lines = RAMP.map(([inset, y]) => contour(side, inset, y));
  return lines.slice(1).flatMap((high, step) => between(lines[step]!, high));
});

export const WALLS: Panel[] = [1, -1].flatMap((sign) => [
  ...between(contour(sign, ...RAMP[4]), contour(sign, 0, HEIGHT)),
  ...between(mouth(sign, GOAL.height), mouth(sign, HEIGHT)),
]);

export const NETS: Panel[] = [1, -1].flatMap((end) => [
  ...between(goalContour(end, 0), goalContour(end, GOAL.height)),
  facingIn(goalContour(end, GOAL.height)),
]);
