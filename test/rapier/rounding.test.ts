import { t } from "edgetick";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { compileLayout } from "../../src/core/schema/layout.ts";
import { STATE, pack } from "../../src/core/schema/pack.ts";
import { packQuat, unit } from "../../src/core/schema/quat.ts";
import { packScalar, roundQuat } from "../../src/rapier/rounding.ts";

/** Any of Rapier's floats, small ones, and those that lie halfway between two steps. */
const number = fc.oneof(
  fc.float({ noNaN: true, noDefaultInfinity: true }),
  fc.integer({ min: -1e7, max: 1e7 }).map((steps) => Math.fround(steps / 1e6)),
  fc.integer({ min: -9, max: 9 }).map((steps) => steps / 2048),
);

test("the binding packs a number as every other field is packed", async () => {
  const state = { a: t.fixed(-9, 9, 1 / 1024), b: t.fixed(-1e9, 1e9, 0.01), c: t.angle(), d: t.float() };
  for (const type of compileLayout({ state }, null).tables[0].type.children) {
    const packsAlike = (value) => Object.is(packScalar(type, value), pack(type, value, STATE));
    await fc.assert(fc.property(number, packsAlike), { numRuns: 2000 });
  }
});

test("the binding rounds a quaternion as every other field is rounded", async () => {
  const roundsAlike = (x, y, z, w) => {
    const [quat, expected] = [{ x, y, z, w }, packQuat([x, y, z, w])];
    expect(roundQuat(quat)).toEqual(expected);
    if (expected) expect(Object.values(quat)).toEqual(unit(expected));
  };
  await fc.assert(fc.property(number, number, number, number, roundsAlike), {
    numRuns: 2000,
    examples: [[0, 0, 0, 0]],
  });
});
