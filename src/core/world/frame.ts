import { type Packed, same } from "../codec/field-type.ts";
import type { Column, TableLayout } from "../schema/layout.ts";
import { FIRST_CELL, ID, NO_OWNER, OWNER_CELL } from "./cells.ts";

export { FIRST_CELL, ID, NO_OWNER, OWNER_CELL };

/** `[id, owner, ...one cell for each column]`. A cell that the viewer may not see is undefined. */
export type Row = readonly [id: number, owner: number, ...cells: (Packed | undefined)[]];
export type MutableRow = [id: number, owner: number, ...cells: (Packed | undefined)[]];
/** A table's rows in id order. */
export type Rows = readonly Row[];
/** A world at the end of a tick, table by table. What did not change is shared with the frame before. */
export type Frame = readonly Rows[];

export interface TickFrame {
  readonly tick: number;
  readonly frame: Frame;
}

export function initialRow(table: TableLayout, id = 0, owner = NO_OWNER): Row {
  return [id, owner, ...table.columns.map((column) => column.type.initial)];
}

export function initialFrame(tables: readonly TableLayout[]): Frame {
  return tables.map((table, index) => (index === 0 ? [initialRow(table)] : []));
}

/** The place that the row with this id has, or would have. */
export function placeFor(rows: Rows, id: number): number {
  let low = 0;
  let high = rows.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (rows[middle]![ID] < id) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The place of the row with this id, or -1. */
export function indexOfId(rows: Rows, id: number): number {
  // Ids often run on with no gap, and then say where the row is.
  const guess = id - (rows[0]?.[ID] ?? 0);
  if (guess >= 0 && guess < rows.length && rows[guess]?.[ID] === id) return guess;
  const place = placeFor(rows, id);
  return rows[place]?.[ID] === id ? place : -1;
}

export function findRow(rows: Rows, id: number): Row | undefined {
  const index = indexOfId(rows, id);
  return index < 0 ? undefined : rows[index];
}

/** Such as `players[3].x`, where 3 is the entity's id. */
export function pathOf(table: TableLayout, id: number, column?: Column): string {
  const entity = table.name && id ? `${table.name}[${id}]` : table.name;
  return [entity, ...(column?.parents ?? []), column?.name].filter(Boolean).join(".");
}

/** The path of the first cell in which two rows of one entity differ. */
export function rowDifference(table: TableLayout, a: Row, b: Row): string | null {
  if (a === b) return null;
  if (a[OWNER_CELL] !== b[OWNER_CELL]) return `${pathOf(table, a[ID])}.owner`;
  const column = table.columns.find((_, index) => !same(a[FIRST_CELL + index], b[FIRST_CELL + index]));
  return column ? pathOf(table, a[ID], column) : null;
}

export function frameDifference(tables: readonly TableLayout[], a: Frame, b: Frame): string | null {
  for (const [index, table] of tables.entries()) {
    const [left, right] = [a[index]!, b[index]!];
    for (let place = 0; place < Math.max(left.length, right.length); place++) {
      const [leftId, rightId] = [left[place]?.[ID] ?? Infinity, right[place]?.[ID] ?? Infinity];
      if (leftId !== rightId) return pathOf(table, Math.min(leftId, rightId));
      const path = rowDifference(table, left[place]!, right[place]!);
      if (path) return path;
    }
  }
  return null;
}
