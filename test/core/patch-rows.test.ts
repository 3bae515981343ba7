import { expect, test } from "vitest";
import { diffFrame, patchFrame } from "../../client/thread/frame-patch.ts";
import { mergeRows } from "../../src/core/world/patch-rows.ts";

/** Every table of three entities, of which each is absent or has one of two rows. */
const TABLES = [1, 2, 3].reduce(
  (tables, id) => {
    const [one, other] = [0, 1].map((x) => [id, -1, x]);
    return tables.flatMap((rows) => [rows, [...rows, one], [...rows, other]]);
  },
  [[]],
);

test("merging gives either table, or any mixture, and copies nothing to keep the first", () => {
  for (const first of TABLES)
    for (const second of TABLES) {
      const mixed = [1, 2, 3].flatMap((id) => (id % 2 ? first : second).filter((row) => row[0] === id));
      expect(mergeRows(first, second, (old) => old)).toBe(first);
      expect(mergeRows(first, second, (_, now) => now)).toEqual(second);
      expect(mergeRows(first, second, (old, now) => ((old ?? now)[0] % 2 ? old : now))).toEqual(mixed);
    }
});

test("merging asks only about the rows that differ", () => {
  const first = Array.from({ length: 1000 }, (_, id) => [id, -1, 0]);
  const asked = [];
  mergeRows(first, first.with(500, [500, -1, 1]).slice(1), (old) => (asked.push(old[0]), old));
  expect(asked).toEqual([0, 500]);
});

test("a frame crosses to the page whole, as a patch", () => {
  for (const first of TABLES)
    for (const second of TABLES)
      expect(patchFrame(structuredClone([first]), structuredClone(diffFrame([first], [second])))).toEqual([second]);
});

test("a patch holds neither still rows nor the unchanged lists of rows that move", () => {
  const tiles = Array(1000).fill(7);
  const confirmed = [Array.from({ length: 1000 }, (_, id) => [id, -1, 0, tiles, null, undefined])];
  const predicted = [confirmed[0].with(5, [5, -1, 1, tiles, null, undefined])];
  const patch = diffFrame(confirmed, predicted);
  expect(JSON.stringify(patch).length).toBeLessThan(50);
  expect(patchFrame(confirmed, patch)[0][5]).toEqual(predicted[0][5]);
});
