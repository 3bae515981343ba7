const ONE = 65_536;

/** Rounds towards zero, so that mirrored inputs give mirrored results and repeated friction reaches zero. */
function toFixedPoint(scaled: number): number {
  if (Number.isNaN(scaled)) throw new RangeError("fixed: the result is NaN. Check for NaN, or the root of a negative.");
  return Math.min(Math.max(scaled, -0x80000000), 0x7fffffff) | 0;
}

/**
 * Q16.16 fixed-point arithmetic: a value is a 32-bit integer that counts 65,536ths, so it spans -32,768 to just under
 * 32,768. Results are exact, then rounded towards zero and clamped to that range. Compare values with `<` and `===`,
 * and store them in a `t.int` field.
 *
 * @example
 * const distance = fixed.mul(fixed.from(1.5), fixed.from(4));
 * fixed.toNumber(distance); // 6
 */
export const fixed = {
  /** The nearest fixed-point value to an ordinary number. */
  from: (value: number): number => toFixedPoint(Math.sign(value) * Math.round(Math.abs(value) * ONE)),
  /** The ordinary number that a fixed-point value stands for, exactly. */
  toNumber: (value: number): number => value / ONE,
  add: (a: number, b: number): number => toFixedPoint(a + b),
  sub: (a: number, b: number): number => toFixedPoint(a - b),
  // A product that is too long for a double to hold exactly is far out of range anyway.
  mul: (a: number, b: number): number => toFixedPoint((a * b) / ONE),
  /** Throws on a division by zero. */
  div: (a: number, b: number): number => {
    if (b === 0) throw new RangeError("fixed.div: division by zero. Check the divisor first.");
    return toFixedPoint((a * ONE) / b);
  },
  /** Throws on a negative value. */
  sqrt: (value: number): number => toFixedPoint(Math.sqrt(value * ONE)),
} as const;
