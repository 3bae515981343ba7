import { defineGame, grid, t } from "edgetick";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import type { Row } from "../../src/core/world/frame.ts";
import { InterestGrid } from "../../src/match/replication/interest-grid.ts";

const CELL = 10;
const SEATS = [0, 1, 2, 3];
const thing = () => t.table({ x: t.float(), y: t.float() });
const { tables } = defineGame({
  name: "cells",
  seats: { min: 1, max: 4 },
  state: { eyes: thing(), things: thing() },
}).layout;

// Some lie a whole number of buckets apart, and some where a cell's number no longer fits an integer.
const coordinate = fc.oneof(
  { weight: 12, arbitrary: fc.integer({ min: -25, max: 25 }) },
  fc.constantFrom(320, -320, 2 ** 31 * CELL, (2 ** 31 - 1) * CELL, 1e300, Infinity),
);
const cells = fc.tuple(fc.constantFrom(-1, -1, -1, ...SEATS), coordinate, coordinate);
const edit = fc.record({
  table: fc.constantFrom(1, 2, 2, 2, 2),
  id: fc.integer({ min: 1, max: 40 }),
  cells: fc.option(cells, { freq: 4 }),
});

function expected(frame: Row[][], seat: number, table: number) {
  const eye = frame[1]!.find((row) => row[1] === seat);
  const cellOf = (value: unknown) => Math.floor((value as number) / CELL);
  const isNear = (row: Row) => eye && [2, 3].every((axis) => Math.abs(cellOf(row[axis]) - cellOf(eye[axis])) <= 1);
  return frame[table]!.filter((row) => row[1] === seat || isNear(row));
}

test("after any spawns, moves and despawns, a seat gets its nine cells and its own, and earlier answers stay as they were", async () => {
  const start = fc.array(cells, { minLength: 30, maxLength: 30 });
  const ticks = fc.array(fc.array(edit, { maxLength: 6 }), { minLength: 20, maxLength: 20 });
  await fc.assert(
    fc.property(start, ticks, (first, edits) => {
      const rows = first.map((values, index): Row => [index + 1, ...values]);
      const neighbourhoods = new InterestGrid(grid({ cellSize: CELL, around: "eyes" }), tables);
      let frame = [[], rows.slice(0, 12), rows];
      const answers = edits.flatMap((tick) => {
        frame = [...frame];
        for (const { table, id, cells: values } of tick) {
          const others = frame[table]!.filter((row) => row[0] !== id);
          frame[table] = (values ? [...others, [id, ...values] as Row] : others).sort((a, b) => a[0] - b[0]);
        }
        neighbourhoods.moveTo(frame);
        return SEATS.flatMap((seat) =>
          [1, 2].map((table) => [neighbourhoods.rowsFor(seat, table), expected(frame, seat, table)]),
        );
      });
      const wrong = answers.find(
        ([got, wanted]) => got!.length !== wanted!.length || got!.some((row, at) => row !== wanted![at]),
      );
      expect(wrong).toBeUndefined();
    }),
    { seed: 1, numRuns: 150 },
  );
});
