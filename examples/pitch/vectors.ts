// The little 3D maths that the game needs. It uses only arithmetic and square roots, which every browser rounds alike.
export interface Vector {
  readonly x: number;
  readonly y: number;
  readonly z: number;
}

export const ZERO: Vector = { x: 0, y: 0, z: 0 };
export const UP: Vector = { x: 0, y: 1, z: 0 };

/** `a` plus `b` times `factor`. */
export function add(a: Vector, b: Vector, factor = 1): Vector {
  return { x: a.x + b.x * factor, y: a.y + b.y * factor, z: a.z + b.z * factor };
}

export function cross(a: Vector, b: Vector): Vector {
  return { x: a.y * b.z - a.z * b.y, y: a.z * b.x - a.x * b.z, z: a.x * b.y - a.y * b.x };
}

export const subtract = (a: Vector, b: Vector): Vector => add(a, b, -1);
export const scale = (a: Vector, factor: number): Vector => add(ZERO, a, factor);
export const dot = (a: Vector, b: Vector): number => a.x * b.x + a.y * b.y + a.z * b.z;
export const length = (a: Vector): number => Math.sqrt(dot(a, a));
export const distance = (a: Vector, b: Vector): number => length(subtract(a, b));
export const unit = (a: Vector): Vector => scale(a, 1 / (length(a) || 1));

/** Where a car's nose, roof and right side point, given its rotation. */
export function axesOf({ x, y, z, w }: Vector & { readonly w: number }): Record<"forward" | "up" | "right", Vector> {
  const forward = { x: 1 - 2 * (y * y + z * z), y: 2 * (x * y + w * z), z: 2 * (x * z - w * y) };
  const up = { x: 2 * (x * y - w * z), y: 1 - 2 * (x * x + z * z), z: 2 * (y * z + w * x) };
  return { forward, up, right: cross(forward, up) };
}
