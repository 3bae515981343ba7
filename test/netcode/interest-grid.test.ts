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

const point = { x: t.float(), y: t.float(), z: t.float() };
const long = () => t.table({ pos: point, length: t.float() });
const { tables: longTables } = defineGame({
  name: "boxes",
  seats: { min: 1, max: 4 },
  state: { eyes: long(), things: long() },
}).layout;

test.each([
  [["pos.x", "pos.z"], []],
  [["pos.x", "pos.y", "pos.z"], []],
  [["pos.x", "pos.z"], ["things"]],
  [["pos.x", "pos.z"], ["eyes"]],
  [
    ["pos.x", "pos.y", "pos.z"],
    ["eyes", "things"],
  ],
])(
  "on the axes %j with bounds for %j, a seat gets exactly what is within a cell of its own box",
  async (axes, bounded) => {
    const names = axes.map((path) => path.at(-1));
    const box = ({ pos, length }) => (length ? { min: pos, max: names.map((name) => pos[name] + length) } : null);
    const settings = {
      cellSize: CELL,
      around: "eyes",
      axes,
      bounds: Object.fromEntries(bounded.map((name) => [name, box])),
    };
    const span = (table, row, name) => {
      const at = row[2 + "xyz".indexOf(name)];
      const length = bounded.includes(longTables[table].name) ? Math.max(0, row[5]) : 0;
      return [Math.floor(at / CELL), Math.floor((at + length) / CELL)];
    };
    const wanted = (frame, seat, table) => {
      const eye = frame[1].find((row) => row[1] === seat);
      const isNear = (row, name) =>
        span(table, row, name)[0] <= span(1, eye, name)[1] + 1 &&
        span(1, eye, name)[0] - 1 <= span(table, row, name)[1];
      return frame[table].filter((row) => row[1] === seat || (eye && names.every((name) => isNear(row, name))));
    };
    const place = fc.oneof(
      { weight: 12, arbitrary: fc.integer({ min: -25, max: 25 }) },
      fc.constantFrom(5120, -5125, 1e12),
    );
    const length = fc.constantFrom(0, 0, 4, 15, 30, -30, 400, 1e15, Infinity);
    const values = fc.tuple(fc.constantFrom(-1, -1, ...SEATS), place, place, place, length);
    const change = fc.tuple(fc.constantFrom(1, 2, 2), fc.integer({ min: 1, max: 40 }), fc.option(values, { freq: 4 }));
    const ticks = fc.array(fc.array(change, { maxLength: 4 }), { minLength: 15, maxLength: 15 });
    await fc.assert(
      fc.asyncProperty(fc.array(values, { minLength: 30, maxLength: 30 }), ticks, async (first, changes) => {
        const rows = first.map((row, index) => [index + 1, ...row]);
        const interest = new InterestGrid(grid(settings), longTables);
        let frame = [[], rows.slice(0, 12), rows];
        return changes.every((tick) => {
          frame = [...frame];
          for (const [table, id, row] of tick) {
            const others = frame[table].filter(([other]) => other !== id);
            frame[table] = (row ? [...others, [id, ...row]] : others).sort((a, b) => a[0] - b[0]);
          }
          interest.moveTo(frame);
          return SEATS.every((seat) =>
            [1, 2].every((table) => interest.rowsFor(seat, table).join() === wanted(frame, seat, table).join()),
          );
        });
      }),
      { seed: 1, numRuns: 40 },
    );
  },
);

test("bounds are asked for once for each change, however many entities and viewers there are", () => {
  let calls = 0;
  const things = ({ pos }) => (calls++, { min: pos, max: pos });
  const settings = { cellSize: CELL, around: "eyes", axes: ["pos.x", "pos.z"], bounds: { things } };
  const interest = new InterestGrid(grid(settings), longTables);
  let rows = Array.from({ length: 500 }, (_, index) => [index + 1, -1, index, 0, 0, 0]);
  for (let tick = 0; tick < 10; tick++) {
    rows = rows.with(0, [1, -1, tick * CELL, 0, 0, 0]);
    interest.moveTo([[], SEATS.map((seat) => [600 + seat, seat, (tick + seat) * CELL, 0, 0, 0]), rows]);
    for (const seat of SEATS) interest.rowsFor(seat, 2);
  }
  expect(calls).toBe(509);
});
