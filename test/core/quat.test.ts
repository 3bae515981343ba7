import { defineGame, t } from "edgetick";
import { expect, test } from "vitest";
import { valueBits } from "../../src/core/codec/value-size.ts";
import { Stream, withConveniences } from "../../src/core/math/random.ts";
import { compileField } from "../../src/core/schema/compile.ts";
import { INPUT, STATE, STRICT, pack, unpack } from "../../src/core/schema/pack.ts";

const type = compileField(t.quat());
const partsOf = ({ x, y, z, w }) => [x, y, z, w];
const quatOf = ([x, y, z, w]) => ({ x, y, z, w });

test("a rotation is kept to 0.025 degrees at length 1, and packs alike again and when negated", () => {
  const stream = new Stream([1, 2]);
  const random = withConveniences(() => stream.fraction());
  for (let count = 0; count < 2000; count++) {
    const parts = [0, 0, 0, 0].map(() => random.pick([0, 1, -1, -0.99995, 1e-4, 0.5, random.range(-1, 1)]));
    if (!parts.some(Boolean)) continue;
    const packed = pack(type, quatOf(parts), STATE);
    const read = partsOf(unpack(type, packed));
    const cosine = Math.abs(read.reduce((sum, part, index) => sum + part * parts[index], 0)) / Math.hypot(...parts);
    expect(Math.hypot(...read)).toBeCloseTo(1, 14);
    expect((2 * Math.acos(Math.min(1, cosine)) * 180) / Math.PI).toBeLessThan(0.025);
    expect(pack(type, quatOf(read), STRICT)).toEqual(packed);
    expect(pack(type, quatOf(parts.map((part) => -part)), STATE)).toEqual(packed);
  }
});

test("it starts as the identity, in 52 bits", () => {
  expect(unpack(type, type.initial)).toEqual({ x: 0, y: 0, z: 0, w: 1 });
  expect(valueBits(type, type.initial)).toBe(52);
});

test.each([0, NaN, Infinity])("a quaternion with an x of %d and no other part is an error, but in an input", (x) => {
  const quat = { x, y: 0, z: 0, w: 0 };
  expect(() => pack(type, quat, STATE)).toThrow(`is "${x},0,0,0", not a rotation`);
  expect(pack(type, quat, INPUT)).toEqual(type.initial);
});

test("a part that is missing, and a default that is no rotation, are refused", () => {
  expect(() => pack(type, { x: 0, y: 0, z: 1 }, INPUT)).toThrow("not four numbers");
  const turn = t.quat().default({ x: 0, y: 0, z: 0, w: 0 });
  expect(() => defineGame({ name: "spin", seats: { min: 1, max: 1 }, state: { turn } })).toThrow(
    "state.turn's default",
  );
});
