import { isNegative, oddSeries } from "./series.ts";

/** ln 2 in two parts. The first has 32 bits, so its product with any exponent is exact. */
const LN2_HIGH = 0.6931471803691238;
const LN2_LOW = 1.9082149292705877e-10;

/** Raises to a whole power by squaring, so a result that a double can hold, such as a power of two, is exact. */
function wholePower(base: number, exponent: number): number {
  // The second form reaches the tiny results whose reciprocals overflow.
  if (exponent < 0) return 1 / wholePower(base, -exponent) || wholePower(1 / base, -exponent);
  let result = 1;
  for (; exponent; exponent >>= 1, base *= base) if (exponent & 1) result *= base;
  return result;
}

/** e to the power x. Relative error under 5e-16. */
export function exp(x: number): number {
  if (Math.abs(x) > 750) return x > 0 ? Infinity : 0;
  const doublings = Math.round(x / Math.LN2);
  const rest = x - doublings * LN2_HIGH - doublings * LN2_LOW;
  let sum = 1;
  for (let n = 13; n > 0; n--) sum = 1 + sum * (rest / n);
  // In two halves, since 2^1024 overflows where the result may not.
  const half = doublings >> 1;
  return sum * wholePower(2, half) * wholePower(2, doublings - half);
}

/** The natural logarithm. Relative error under 1e-15. */
export function log(x: number): number {
  if (x === 0) return -Infinity;
  if (x < 0) return NaN;
  if (x === Infinity) return x;
  let doublings = 0;
  for (; x > 1.42; x /= 2) doublings++;
  for (; x < 0.71; x *= 2) doublings--;
  const ratio = (x - 1) / (x + 1);
  return doublings * LN2_HIGH + (2 * ratio * oddSeries(ratio * ratio, 21) + doublings * LN2_LOW);
}

/**
 * `base` to the power `exponent`. Whole powers of whole numbers are exact up to 2^53. The relative error grows with the
 * exponent and the result: under 2e-14 for exponents within ±64 and results from 1e-9 to 1e9, and under 5e-13 anywhere.
 */
export function pow(base: number, exponent: number): number {
  // 1100 covers every power of two; past it, squaring would lose more than logarithms do.
  if (exponent % 1 === 0 && Math.abs(exponent) < 1100) return wholePower(base, exponent);
  if (base < 0 && base > -Infinity && exponent % 1) return NaN;
  const size = exp(exponent * log(Math.abs(base)));
  return isNegative(base) && Math.abs(exponent % 2) === 1 ? -size : size;
}

/** The length of a vector in two or three dimensions, with no overflow on the way. Relative error under 1e-15. */
export function hypot(x: number, y: number, z: number = 0): number {
  const square = x * x + y * y + z * z;
  if (square > 1e-290 && square < Infinity) return Math.sqrt(square);
  const sizes = [x, y, z].map(Math.abs);
  if (sizes.includes(Infinity)) return Infinity;
  const largest = Math.max(...sizes);
  return largest && largest * hypot(x / largest, y / largest, z / largest);
}
