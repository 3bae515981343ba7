import { expect, test } from "vitest";
import { encodeTree } from "../../src/core/codec/tree.ts";
import { diffBulk } from "../../src/core/formats/state-diff.ts";
import { applyPatch } from "../../src/core/formats/state-patch.ts";
import { Stream, withConveniences } from "../../src/core/math/random.ts";

function randomOf(seed) {
  const stream = new Stream([seed]);
  return withConveniences(() => stream.fraction());
}

const many = (length, make) => Array.from({ length }, (_, index) => make(index));
const bulkWith = (cell) => [[0, -1], [], [[0, -1, 7, cell]]];

test("a patch gives the new bulk exactly, whatever was done to the old one", () => {
  for (let seed = 0; seed < 400; seed++) {
    const random = randomOf(seed);
    const value = (depth) =>
      random.pick([
        () => random.pick([0, -0, 1, 2, 0.5, null]),
        () => many(random.pick([0, 3, 90]), () => random.pick(["a", "b", "😀"])).join(""),
        () => (depth > 0 ? many(random.pick([0, 2, 25]), () => value(depth - 1)) : 3),
      ])();
    const changed = (old) => {
      if (typeof old === "string") return old.slice(0, random.int(0, 99)) + "x" + old.slice(random.int(0, 99));
      if (!Array.isArray(old) || random() < 0.1) return value(1);
      const items = old.map((item) => (random() < 0.2 ? changed(item) : item));
      return items.toSpliced(random.int(0, old.length), random.int(0, 3), ...many(random.int(0, 2), () => value(1)));
    };
    const rows = many(30, (id) => [id, -1, value(2)]);
    const some = () => rows.filter(() => random() < 0.8);
    const old = [[0, -1, value(2)], many(20, () => [random.int(0, 3), 0, value(1)]), some()];
    const now = [
      [0, -1, changed(old[0][2])],
      old[1].toSpliced(random.int(0, 20), random.int(0, 4), [9, 0, null]),
      some().map((row) => (random() < 0.3 ? [row[0], 1, changed(row[2])] : row)),
    ];
    expect(encodeTree(applyPatch(old, diffBulk(old, now, Infinity))), `seed ${seed}`).toEqual(encodeTree(now));
  }
});

const random = randomOf(1);
const LARGE = {
  "random numbers": many(65_536, () => random.int(0, 15)),
  "a pattern": many(65_536, (index) => (index * 7) % 16),
  zeros: many(65_536, () => 0),
  pairs: many(20_000, (index) => [index, random.int(0, 99)]),
};
const EDITS = {
  "scattered changes": (items) => items.with(9, 99).with(5000, 99).with(19_000, 99),
  "a slide": (items) => [...items.slice(300), 97, 98, 99],
  "a slide with a new head": (items) => [99, ...items.slice(40), 98],
  "a removal and an insertion": (items) => items.toSpliced(100, 50).toSpliced(15_000, 0, 98, 99),
};

test.each(Object.keys(LARGE).flatMap((list) => Object.keys(EDITS).map((edit) => [list, edit])))(
  "the patch of a long list of %s follows %s",
  (list, edit) => {
    const [old, now] = [bulkWith(LARGE[list]), bulkWith(EDITS[edit](LARGE[list]))];
    const patch = diffBulk(old, now, 10_000);
    expect(encodeTree(patch).length).toBeLessThan(150);
    expect(JSON.stringify(applyPatch(old, patch))).toBe(JSON.stringify(now));
  },
);

test("the patch of a nested list or a long string holds only the edit", () => {
  const grid = many(256, () => many(256, () => random.int(0, 15)));
  const text = many(50_000, () => random.pick([..."abcdefgh"])).join("");
  const edited = [grid.with(7, grid[7].with(9, 99)), `${text.slice(5, 900)}!${text.slice(900)}?`];
  expect(encodeTree(diffBulk(bulkWith([grid, text]), bulkWith(edited), 1000)).length).toBeLessThan(80);
});

test("there is no patch when too much has changed, and one that does not fit is refused", () => {
  expect(diffBulk(bulkWith(LARGE.pairs), bulkWith(LARGE.pairs.toReversed()), 10_000)).toBeNull();
  for (const patch of [[3], [[1, [1]]], [[0, "text"]]]) expect(() => applyPatch([1, 2], patch)).toThrow("does not fit");
});
