import { angleBetween, approach, clamp, damp, lerp } from "./motion.ts";
import { exp, hypot, log, pow } from "./powers.ts";
import { acos, asin, atan, atan2, cos, sin, tan } from "./trigonometry.ts";

/**
 * Maths that gives the same bits in every JavaScript engine, which `Math.sin`, `Math.hypot` and `**` do not. Use it in
 * rules and predicted code. Zeros, infinities and NaN behave as they do in `Math`.
 *
 * Each stated error bounds the difference from V8's `Math` over seeded samples, for results of 1e-300 and up in size.
 *
 * @example
 * const heading = math.atan2(target.y - me.y, target.x - me.x);
 * me.x += math.cos(heading) * 200 * ctx.dt;
 */
export const math = {
  sin,
  cos,
  tan,
  asin,
  acos,
  atan,
  atan2,
  hypot,
  /** The square root, correctly rounded: every engine already agrees on it. */
  sqrt: Math.sqrt,
  exp,
  log,
  pow,
  clamp,
  lerp,
  approach,
  damp,
  angleBetween,
} as const;
