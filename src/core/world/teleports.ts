// A row counts its entity's teleports, so any two frames show whether one lies between them, however far apart they are.
// Only differences of the count mean anything: a client counts from when it first saw the entity.
import type { TableLayout } from "../schema/layout.ts";
import { FIRST_CELL, type Row } from "./frame.ts";

/** The count follows the cells, from the first teleport on. This follows the count, and no cell is ever a boolean. */
const COUNTED = false;

export function teleportsOf({ columns }: TableLayout, row: Row): number {
  return (row[FIRST_CELL + columns.length] as number | undefined) ?? 0;
}

export function addTeleports(table: TableLayout, row: Row, count: number): Row {
  return [...row.slice(0, FIRST_CELL + table.columns.length), teleportsOf(table, row) + count, COUNTED] as never;
}

export function hasTeleported(row: Row): boolean {
  return (row[row.length - 1] as unknown) === COUNTED;
}

/** The row as it would be if the entity had never teleported. */
export function withoutTeleports(row: Row): Row {
  return hasTeleported(row) ? (row.slice(0, -2) as never) : row;
}
