// Moves the entities of `carriedBy` tables with their carriers. It is for drawing, and never changes the match.
import type { TableLayout } from "../schema/layout.ts";
import { FIRST_CELL, type Frame, ID, type MutableRow, OWNER_CELL, type Row, findRow, indexOfId } from "./frame.ts";

export interface Predicting {
  predicts(table: TableLayout, owner: number): boolean;
}

/** A rider or a carrier. `along` is its coordinate in a frame, by default the moved one, or NaN if it has none there. */
type Body = readonly [along: (axis: string, frame?: Frame) => number, isPredicted: boolean];

/**
 * Moves each rider by `distance` on each axis. A carrier that rides too is moved first, and in a cycle each is moved
 * once. A rider stays as it is if its carrier is missing, or if the distance is NaN.
 */
export function moveRiders(
  player: Predicting,
  tables: readonly TableLayout[],
  frame: Frame,
  distance: (axis: string, rider: Body, carrier: Body) => number,
): Frame {
  const moved = frame.map((rows, index) => (tables[index]!.carriedBy ? [...rows] : rows));
  const visited = new Set<Row>();
  const visit = (index: number, row: Row): Body => {
    const table = tables[index]!;
    const { columns, position, carriedBy } = table;
    const along: Body[0] = (axis, from = moved) => {
      const column = position.find(({ name }) => name === axis)!;
      const steps = findRow(from[index]!, row[ID])?.[FIRST_CELL + columns.indexOf(column)] as number;
      return column ? (steps * column.type.step) / column.type.divisor : NaN;
    };
    const body: Body = [along, player.predicts(table, row[OWNER_CELL])];
    const id = row[FIRST_CELL + columns.findIndex(({ name, parents }) => name === carriedBy && !parents[0])] as number;
    const home = carriedBy && !visited.has(row) ? frame.findIndex((rows) => findRow(rows, id)) : 0;
    // An id of 0 is no carrier, and finds the first table, which holds the world's own fields.
    if (home > 0) {
      visited.add(row);
      const carrier = visit(home, findRow(frame[home]!, id)!);
      const cells = [...row] as MutableRow;
      for (const column of position) {
        const steps = (distance(column.name, body, carrier) * column.type.divisor) / column.type.step;
        (cells[FIRST_CELL + columns.indexOf(column)] as number) += steps || 0;
      }
      (moved[index] as Row[])[indexOfId(frame[index]!, row[ID])] = cells;
    }
    return body;
  };
  tables.forEach(({ carriedBy }, index) => carriedBy && frame[index]!.forEach((row) => visit(index, row)));
  return moved;
}
