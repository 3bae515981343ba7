// A rotation packs as four integers in the proportions of x, y, z and w, scaled so that the largest is at its limit.
// That one then costs nothing in a delta, and packing what was unpacked gives the same integers again.

/** Thirteen bits a part, which keeps a rotation within 0.025 degrees. */
export const QUAT_STEPS = 4095;

export type Quat = readonly number[];

export function dot(a: Quat, b: Quat): number {
  return a.reduce((sum, part, index) => sum + part * b[index]!, 0);
}

/** Scales to length 1, and of the two signs takes the one nearer to `near`. Every engine rounds `Math.sqrt` alike. */
export function unit(quat: Quat, near = quat): Quat {
  const length = Math.sqrt(dot(quat, quat));
  return quat.map((part) => part / (dot(quat, near) < 0 ? -length : length));
}

/** A quaternion and its negation pack alike: the last part that is not zero is positive. Null if it is no rotation. */
export function packQuat(parts: Quat): Quat | null {
  const largest = parts.reduce((best, part) => (Math.abs(part) > Math.abs(best) ? part : best));
  const steps = parts.map((part) => Math.round((part / largest) * QUAT_STEPS));
  const sign = Math.sign(steps.reduce((last, part) => part || last));
  return steps.includes(NaN) ? null : steps.map((part) => (part * sign) | 0);
}
