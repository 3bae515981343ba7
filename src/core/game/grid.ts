// What a grid's settings mean for a game's tables.
import { isCoordinate, need } from "../schema/check-fields.ts";
import type { TableLayout } from "../schema/layout.ts";
import type { Hook } from "./game.ts";
import type { AnyGrid } from "./rules.ts";

export function isGrid(interest: object): interest is AnyGrid {
  return "cellSize" in interest && typeof interest.cellSize !== "function";
}

export function axesOf({ axes = ["x", "y"] }: AnyGrid): readonly string[] {
  return axes;
}

export function boundsOf({ bounds = {} }: AnyGrid, { name }: TableLayout): Hook | undefined {
  return Object.hasOwn(bounds, name) ? bounds[name] : undefined;
}

/** The column of each of the grid's axes, for a table that has them all. */
export function positionColumns(grid: AnyGrid, { columns }: TableLayout): number[] | null {
  const found = axesOf(grid).map((path) =>
    columns.findIndex(({ parents, name, type }) => [...parents, name].join(".") === path && isCoordinate(type)),
  );
  return found.includes(-1) ? null : found;
}

export function checkGrid(path: string, grid: AnyGrid, tables: readonly TableLayout[]): void {
  const axes = axesOf(grid);
  const around = tables.find(({ name }) => name === grid.around);
  need(grid.cellSize > 0, `${path}.cellSize`, "must be above 0");
  need(
    Array.isArray(axes) &&
      [2, 3].includes(axes.length) &&
      new Set(axes).size === axes.length &&
      axes.every((axis) => typeof axis === "string"),
    `${path}.axes`,
    'must be two or three different paths, as in ["pos.x", "pos.z"]',
  );
  const hint = around && !grid.axes ? '. For a nested position, give axes, as in ["position.x", "position.y"]' : "";
  need(
    around && (positionColumns(grid, around) ?? boundsOf(grid, around)),
    `${path}.around`,
    `must name a table with ${axes.join(" and ")}, or with bounds, and "${grid.around}" is not one${hint}`,
  );
  // A misspelt axis would otherwise leave every table without bounds in plain sight.
  need(
    !grid.axes || tables.some((table) => positionColumns(grid, table)) || axes.every((axis) => /^[xyz]$/.test(axis)),
    `${path}.axes`,
    `must be the paths of numbers in some table, and none has ${axes.join(" and ")}`,
  );
}
