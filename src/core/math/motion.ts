/** `value`, kept from `min` to `max`. */
export function clamp(value: number, min: number, max: number): number {
  return Math.min(Math.max(value, min), max);
}

/** The point a fraction of the way from `from` to `to`: exactly `from` at 0 and exactly `to` at 1. */
export function lerp(from: number, to: number, fraction: number): number {
  return fraction === 1 ? to : from + (to - from) * fraction;
}

/** Moves `value` towards `target` by at most `maxStep`, and lands on it exactly. */
export function approach(value: number, target: number, maxStep: number): number {
  return clamp(target, value - maxStep, value + maxStep);
}

/**
 * Friction that stops. On a `t.fixed` field, `vx *= 0.9` sticks at a few steps, because each tick rounds the loss away.
 * This keeps the fraction `keep` (from 0 to 1) of the velocity, but loses at least the field's `step` unless `keep` is 1.
 *
 * @example
 * ball.vx = math.damp(ball.vx, 0.9, 1 / 16); // vx: t.fixed(-512, 512, 1 / 16)
 */
export function damp(velocity: number, keep: number, step: number): number {
  return keep >= 1 ? velocity : approach(velocity, 0, Math.max(Math.abs(velocity) * (1 - keep), step));
}

/** The turn from the angle `from` to the angle `to` the short way round, from -π to π. */
export function angleBetween(from: number, to: number): number {
  const turn = (to - from) % (2 * Math.PI);
  return Math.abs(turn) > Math.PI ? turn - Math.sign(turn) * 2 * Math.PI : turn;
}
