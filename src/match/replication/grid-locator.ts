import { fail } from "../../core/errors.ts";
import type { Hook } from "../../core/game/game.ts";
import { axesOf, boundsOf, positionColumns } from "../../core/game/grid.ts";
import type { AnyGrid } from "../../core/game/rules.ts";
import type { TableLayout } from "../../core/schema/layout.ts";
import { FIRST_CELL, type Row } from "../../core/world/frame.ts";
import { readEntity } from "../../core/world/readonly-world.ts";
import { type CellBox, type CellKey, NOWHERE, keyOf, overlaps } from "./grid-cells.ts";
import { InterestFailed } from "./interest-failed.ts";

/** One axis of one table's positions. */
interface Axis {
  readonly cell: number;
  readonly step: number;
  readonly divisor: number;
}

/** Finds the cells of one table's rows. */
export class Locator {
  /** Whether a row may fill more than one cell. */
  readonly hasBounds: boolean;
  readonly #table: TableLayout;
  readonly #cellSize: number;
  /** The last name of each axis, which a corner may use. */
  readonly #names: readonly string[];
  /** Undefined for a table that has only bounds. */
  readonly #axes: readonly Axis[] | undefined;
  readonly #bounds: Hook | undefined;
  /** The author's function runs once for each version of an entity. */
  readonly #boxes = new WeakMap<Row, CellBox>();

  private constructor(grid: AnyGrid, table: TableLayout) {
    this.#table = table;
    this.#cellSize = grid.cellSize;
    this.#names = axesOf(grid).map((path) => path.split(".").at(-1)!);
    this.#axes = positionColumns(grid, table)?.map((column) => {
      const { step, divisor } = table.columns[column]!.type;
      return { cell: FIRST_CELL + column, step, divisor };
    });
    this.#bounds = boundsOf(grid, table);
    this.hasBounds = this.#bounds !== undefined;
  }

  /** Undefined if the table's entities have neither a position nor bounds. */
  static of(grid: AnyGrid, table: TableLayout): Locator | undefined {
    const locator = new Locator(grid, table);
    return locator.#axes || locator.hasBounds ? locator : undefined;
  }

  /** Rows with the same key fill the same cells. In a table without bounds, it is the key of the row's one cell. */
  keyOf(row: Row): CellKey {
    if (this.hasBounds) {
      const { low, high } = this.boxOf(row);
      return `${low.join()} ${high.join()}`;
    }
    const axes = this.#axes!;
    const z = axes.length > 2 ? this.#along(row, axes[2]!) : undefined;
    return keyOf(this.#along(row, axes[0]!), this.#along(row, axes[1]!), z);
  }

  boxOf(row: Row): CellBox {
    if (!this.hasBounds) return this.#positionOf(row);
    let box = this.#boxes.get(row);
    if (!box) this.#boxes.set(row, (box = this.#askBounds(row) ?? this.#positionOf(row)));
    return box;
  }

  /** Nothing is near a position that is infinite. */
  #positionOf(row: Row): CellBox {
    const low = this.#axes?.map((axis) => this.#along(row, axis));
    return low?.every(Number.isFinite) ? { low, high: low } : NOWHERE;
  }

  /** Null if there is no box or an empty one, as the least and the greatest of an empty list make. */
  #askBounds(row: Row): CellBox | null {
    type Corner = Partial<Record<string | number, unknown>> | undefined;
    const given = this.#runBounds(row) as { min: Corner; max: Corner } | null | undefined;
    if (given === null || given === undefined) return null;
    const cellsAt = (corner: Corner): number[] =>
      this.#names.map((name, axis) => {
        const value = corner?.[Array.isArray(corner) ? axis : name];
        if (typeof value === "number") return Math.floor(value / this.#cellSize);
        const wanted = `{ min, max }, each with the numbers ${this.#names.join(", ")} as an array or an object`;
        return fail("bad_value", `interest.bounds.${this.#table.name} must return ${wanted}.`);
      });
    const box = { low: cellsAt(given.min), high: cellsAt(given.max) };
    return overlaps(box, box) ? box : null;
  }

  #runBounds(row: Row): unknown {
    try {
      return this.#bounds!(readEntity(this.#table, row));
    } catch (error) {
      throw new InterestFailed(`interest.bounds.${this.#table.name}`, error);
    }
  }

  #along(row: Row, { cell, step, divisor }: Axis): number {
    return Math.floor(((row[cell] as number) * step) / divisor / this.#cellSize);
  }
}
