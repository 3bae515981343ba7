import * as fc from "fast-check";
import { expect, test } from "vitest";
import { fixed } from "../../src/core/math/fixed.ts";

const MIN = -(2 ** 31);
const MAX = 2 ** 31 - 1;

// Of every size, since two uniform values nearly always multiply out of range.
const value = fc.tuple(fc.integer({ min: MIN, max: MAX }), fc.nat(31)).map(([bits, shift]) => bits >> shift);
const runs = { seed: 1, numRuns: 3000 };
const clamped = (exact: bigint) => Math.min(Math.max(Number(exact), MIN), MAX);

test.each([
  ["add", (a: bigint, b: bigint) => a + b],
  ["sub", (a: bigint, b: bigint) => a - b],
  ["mul", (a: bigint, b: bigint) => (a * b) / 65_536n],
  ["div", (a: bigint, b: bigint) => (a * 65_536n) / b],
] as const)("%s is the exact result, rounded towards zero and clamped", async (name, exact) => {
  await fc.assert(
    fc.property(value, value, (a, b) => {
      fc.pre(name !== "div" || b !== 0);
      expect(fixed[name](a, b)).toBe(clamped(exact(BigInt(a), BigInt(b))));
    }),
    runs,
  );
});

test("sqrt is the largest value whose square is not too large", async () => {
  await fc.assert(
    fc.property(value, (signed) => {
      const a = signed < 0 ? ~signed : signed;
      const root = BigInt(fixed.sqrt(a));
      return root ** 2n <= BigInt(a) << 16n && (root + 1n) ** 2n > BigInt(a) << 16n;
    }),
    runs,
  );
});

test("every value survives the trip through an ordinary number", async () => {
  await fc.assert(
    fc.property(value, (a) => Object.is(fixed.from(fixed.toNumber(a)), a)),
    runs,
  );
});

test("from rounds to the nearest value, alike for both signs, and clamps", () => {
  const numbers = [1, 0.1, 1.5 / 65_536, -1.5 / 65_536, -1e-9, 40_000, -Infinity];
  expect(numbers.map(fixed.from)).toEqual([65_536, 6554, 2, -2, 0, MAX, MIN]);
});

test("a result that does not exist is an error, not a zero", () => {
  expect(() => fixed.div(1, 0)).toThrow("division by zero");
  expect(() => fixed.sqrt(-1)).toThrow("root of a negative");
  expect(() => fixed.from(NaN)).toThrow("NaN");
});
