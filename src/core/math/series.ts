// Every function in this folder uses only operations that IEEE 754 and ECMAScript define to the last bit: + - * / %,
// sqrt, rounding, comparison and BigInt. `**`, like Math.sin, is left to the engine.

/** 1 + z/3 + z²/5 + …, up to the divisor `last`. Times x, it is atan(x) for z = -x² and atanh(x) for z = x². */
export function oddSeries(z: number, last: number): number {
  let sum = 0;
  for (let n = last; n > 0; n -= 2) sum = 1 / n + z * sum;
  return sum;
}

/** Whether `x` is below zero or is -0. */
export function isNegative(x: number): boolean {
  return x < 0 || 1 / x < 0;
}
