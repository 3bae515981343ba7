import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { math } from "../../src/core/math/index.ts";
import { SPECIAL_VALUES, mathSamples } from "./math-samples.ts";

/** The relative errors that the doc comments state. */
const STATED_ERROR = {
  sin: 1e-15,
  cos: 1e-15,
  tan: 1e-15,
  asin: 1e-15,
  acos: 1e-15,
  atan: 1e-15,
  atan2: 1e-15,
  hypot: 1e-15,
  sqrt: 0,
  exp: 5e-16,
  log: 1e-15,
  pow: 5e-13,
};
type Name = keyof typeof STATED_ERROR;

const samples = mathSamples(5000);

function relativeError(name: Name, args: number[]) {
  const ours: number = Reflect.apply(math[name], undefined, args);
  const theirs: number = Reflect.apply(Math[name], undefined, args);
  if (Object.is(ours, theirs)) return 0;
  // Otherwise a NaN, an infinity or a zero of the wrong sign is simply wrong.
  if (!Number.isFinite(ours) || !Number.isFinite(theirs) || ours === theirs) return Infinity;
  return Math.abs(ours - theirs) / Math.max(Math.abs(theirs), 1e-300);
}

describe.each(Object.keys(STATED_ERROR) as Name[])("%s", (name) => {
  const outside = (cases: number[][]) => cases.filter((args) => relativeError(name, args) > STATED_ERROR[name]);

  test("stays within its stated error", () => {
    expect(outside(samples[name]).slice(0, 5)).toEqual([]);
  });

  test("treats zeros, infinities, NaN and extremes as Math does", () => {
    const pairs = SPECIAL_VALUES.flatMap((first) => SPECIAL_VALUES.map((second) => [first, second]));
    expect(outside(pairs)).toEqual([]);
  });
});

test("the double that is nearest to a multiple of π/2 keeps its precision", () => {
  expect(relativeError("cos", [6381956970095103 * 2 ** 797])).toBeLessThan(STATED_ERROR.cos);
});

test("pow is closer in the range that games use", () => {
  const usual = samples.pow.filter(([x, y]) => Math.abs(y!) <= 64 && Math.abs(Math.log10(Math.abs(x! ** y!))) <= 9);
  expect(usual.length).toBeGreaterThan(1000);
  expect(usual.filter((args) => relativeError("pow", args) > 2e-14)).toEqual([]);
});

test("whole powers and whole lengths are exact", () => {
  for (let n = 0; n <= 33; n++) expect(math.pow(-3, n)).toBe(Number((-3n) ** BigInt(n)));
  for (let n = -1074, power = Number.MIN_VALUE; n <= 1024; n++, power *= 2) expect(math.pow(2, n)).toBe(power);
  expect([math.hypot(3, 4), math.hypot(2, 3, 6)]).toEqual([5, 7]);
});

test("clamp, lerp and approach land exactly on their ends", () => {
  expect([-1, 0.5, 2, NaN].map((value) => math.clamp(value, 0, 1))).toEqual([0, 0.5, 1, NaN]);
  expect([0, 1].map((fraction) => math.lerp(1e17, 0.1, fraction))).toEqual([1e17, 0.1]);
  expect([0.25, 2].map((fraction) => math.lerp(2, 6, fraction))).toEqual([3, 10]);
  expect([math.approach(0, 10, 3), math.approach(0, -10, 3), math.approach(0.1, 0.3, 3)]).toEqual([3, -3, 0.3]);
});

test("damp stops a snapped velocity that plain friction leaves sliding", async () => {
  function settle(velocity: number, step: number, friction: (velocity: number) => number) {
    for (let tick = 0; tick < 5000; tick++) velocity = Math.round(friction(velocity) / step) * step;
    return Math.abs(velocity);
  }
  expect(settle(200, 1 / 16, (velocity) => velocity * 0.9)).toBeGreaterThan(0);
  await fc.assert(
    fc.property(
      fc.integer({ min: -5000, max: 5000 }),
      fc.constantFrom(1 / 16, 0.1, 0.003, 1),
      fc.double({ min: 0, max: 1, maxExcluded: true, noNaN: true }),
      (steps, step, keep) => settle(steps * step, step, (velocity) => math.damp(velocity, keep, step)) === 0,
    ),
    { seed: 1 },
  );
});

test("damp is plain friction at speed, never reverses, and does nothing when it keeps everything", () => {
  expect(math.damp(-200, 0.75, 1 / 16)).toBe(-150);
  expect(math.damp(0.01, 0.9, 1 / 16)).toBe(0);
  expect(math.damp(200, 1, 1 / 16)).toBe(200);
});

test("angleBetween turns the short way round, and arrives", async () => {
  expect(math.angleBetween(0.1, 2 * Math.PI - 0.1)).toBeCloseTo(-0.2, 12);
  const angle = fc.double({ min: -100, max: 100, noNaN: true });
  await fc.assert(
    fc.property(angle, angle, (from, to) => {
      const turn = math.angleBetween(from, to);
      expect(Math.abs(turn)).toBeLessThanOrEqual(Math.PI);
      expect(Math.sin((from + turn - to) / 2)).toBeCloseTo(0, 12);
    }),
    { seed: 1 },
  );
});

function bundle(contents: string) {
  const stdin = { contents, resolveDir: `${import.meta.dirname}/../../src/core` };
  // Without the package's "sideEffects": false, so that the modules have to prove it.
  const options = { bundle: true, minify: true, format: "esm", ignoreAnnotations: true, write: false } as const;
  return buildSync({ stdin, ...options }).outputFiles[0]!.text;
}

test("math is small, and a bundle that does not use the kit holds none of it", () => {
  expect(gzipSync(bundle(`export { math } from "./math/index.ts";`)).length).toBeLessThan(1200);
  expect(bundle(`import "./math/index.ts"; import "./math/fixed.ts"; import "./codec/sha256.ts";`)).toBe("");
});

test("the kit uses no operation that is left to the engine", () => {
  const code = bundle(
    `export * from "./math/index.ts"; export * from "./math/fixed.ts"; export * from "./codec/sha256.ts";`,
  );
  const exact = ["abs", "ceil", "floor", "max", "min", "round", "sign", "sqrt", "LN2", "PI"];
  expect(code.match(/(?<=Math\.)\w+/g)!.filter((name) => !exact.includes(name))).toEqual([]);
  expect(code).not.toContain("**");
});
