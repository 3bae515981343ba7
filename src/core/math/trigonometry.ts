import { isNegative, oddSeries } from "./series.ts";

/** Enough bits of π/2 to reduce the largest double (2^1024) and keep a full result. */
const HALF_PI_BITS = 1200n;
let longHalfPi = 0n;

/** sin(rest + quarters·π/2), by Taylor series, for |rest| <= π/4. */
function sineNear(rest: number, quarters: number): number {
  const isCosine = quarters & 1;
  const square = rest * rest;
  let sum = 1;
  for (let n = 17 - isCosine; n > 1; n -= 2) sum = 1 - sum * (square / (n * (n - 1)));
  if (!isCosine) sum *= rest;
  return quarters & 2 ? -sum : sum;
}

/** sin(x + shift·π/2), for x >= 0. */
function sine(x: number, shift: number): number {
  if (x < 1e6) {
    // π/2 in three parts. The first two have 33 bits, so their products with a 20-bit count are exact.
    const quarters = Math.round(x / (Math.PI / 2));
    const rest =
      x - quarters * 1.5707963267341256 - quarters * 6.077100506303966e-11 - quarters * 2.0222662487959506e-21;
    return sineNear(rest, quarters + shift);
  }
  if (!(x < Infinity)) return NaN;
  if (!longHalfPi) {
    // Euler's series takes less code than 1,200 bits of digits: π/2 = 1 + 1/3 + (1·2)/(3·5) + …
    for (let term = 1n << HALF_PI_BITS, n = 1n; term; term = (term * n) / (2n * n++ + 1n)) longHalfPi += term;
  }
  // From a million up, a double has at most 33 bits after the point.
  const long = (BigInt(Math.floor(x)) << HALF_PI_BITS) + (BigInt((x % 1) * 0x200000000) << (HALF_PI_BITS - 33n));
  const quarters = (long + longHalfPi / 2n) / longHalfPi;
  const rest = Number((long - quarters * longHalfPi) >> (HALF_PI_BITS - 128n)) / Number(1n << 128n);
  return sineNear(rest, Number(quarters & 3n) + shift);
}

/** The sine of an angle in radians, of any size. Relative error under 1e-15. */
export function sin(angle: number): number {
  return isNegative(angle) ? -sine(-angle, 0) : sine(angle, 0);
}

/** The cosine of an angle in radians, of any size. Relative error under 1e-15. */
export function cos(angle: number): number {
  return sine(Math.abs(angle), 1);
}

/** The tangent of an angle in radians, of any size. Relative error under 1e-15. */
export function tan(angle: number): number {
  return sin(angle) / cos(angle);
}

/** atan(x) for x >= 0, folded twice to where the series converges quickly. */
function arctangent(x: number): number {
  if (x > 1) return Math.PI / 2 - arctangent(1 / x);
  if (x > 0.42) return Math.PI / 4 - arctangent((1 - x) / (1 + x));
  return x * oddSeries(-x * x, 41);
}

/** The angle of the point (x, y), from -π to π. Note that y comes first. Relative error under 1e-15. */
export function atan2(y: number, x: number): number {
  // 0/0 and ∞/∞ are NaN, but both points have an angle.
  const slope = Math.abs(y) === Math.abs(x) ? (y ? 1 : 0) : Math.abs(y / x);
  const angle = isNegative(x) ? Math.PI - arctangent(slope) : arctangent(slope);
  return isNegative(y) ? -angle : angle;
}

/** The arctangent, from -π/2 to π/2. Relative error under 1e-15. */
export function atan(x: number): number {
  return atan2(x, 1);
}

/** The arcsine, from -π/2 to π/2; NaN outside [-1, 1]. Relative error under 1e-15. */
export function asin(x: number): number {
  return atan2(x, Math.sqrt((1 - x) * (1 + x)));
}

/** The arccosine, from 0 to π; NaN outside [-1, 1]. Relative error under 1e-15. */
export function acos(x: number): number {
  return atan2(Math.sqrt((1 - x) * (1 + x)), x);
}
