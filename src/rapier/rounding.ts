// Rounds a body's numbers exactly as `pack` and `unpack` would. Those take every kind of field, and make several arrays
// for one quaternion, which for a moving body costs a third as much as Rapier's step.
import { type FieldType, type Packed, wrapAngle } from "../core/codec/field-type.ts";
import { QUAT_STEPS } from "../core/schema/quat.ts";
import type { Rotation } from "./native.ts";

/** Packs a finite number for a field of `t.fixed`, `t.angle` or `t.float`. */
export function packScalar({ kind, step, divisor, low, high }: FieldType, value: number): number {
  if (kind !== "fixed") return kind === "float" ? value : wrapAngle(Math.round((value % (2 * Math.PI)) / step)) + 0;
  // Rounding to the nearest, with halves upward. `Math.round` has a branch that a body's numbers make unpredictable.
  const scaled = (value * divisor) / step;
  const whole = Math.floor(scaled);
  const steps = whole + Number(scaled - whole >= 0.5);
  const clamped = steps < low ? low : steps > high ? high : steps;
  return (clamped | 0) === clamped ? clamped | 0 : clamped;
}

/** Packs a finite quaternion, and leaves in `quat` what that unpacks to. Null if it is no rotation. */
export function roundQuat(quat: Rotation): Packed {
  let largest = quat.x;
  if (Math.abs(quat.y) > Math.abs(largest)) largest = quat.y;
  if (Math.abs(quat.z) > Math.abs(largest)) largest = quat.z;
  if (Math.abs(quat.w) > Math.abs(largest)) largest = quat.w;
  if (largest === 0) return null;
  let x = Math.round((quat.x / largest) * QUAT_STEPS) | 0;
  let y = Math.round((quat.y / largest) * QUAT_STEPS) | 0;
  let z = Math.round((quat.z / largest) * QUAT_STEPS) | 0;
  let w = Math.round((quat.w / largest) * QUAT_STEPS) | 0;
  if ((w || z || y || x) < 0) {
    x = 0 - x;
    y = 0 - y;
    z = 0 - z;
    w = 0 - w;
  }
  const length = Math.sqrt(x * x + y * y + z * z + w * w);
  quat.x = x / length;
  quat.y = y / length;
  quat.z = z / length;
  quat.w = w / length;
  return [x, y, z, w];
}
