// Converts between a row and the plain object that rules and pages use.
import { type FieldType, type Packed, same } from "../codec/field-type.ts";
import type { TableLayout } from "../schema/layout.ts";
import { InvalidValue, type Plain, STATE, asObject, pack, unpack } from "../schema/pack.ts";
import { FIRST_CELL, ID, type MutableRow, NO_OWNER, OWNER_CELL, type Row, pathOf } from "./frame.ts";

/** Makes one cell's plain value. Undefined leaves the property out. */
export type CellReader = (type: FieldType, cell: Packed | undefined) => unknown;

/** Predicted code reads a hidden field as its default. */
export const writableCell: CellReader = (type, cell) => unpack(type, cell === undefined ? type.initial : cell);

/** Sets a struct's fields from the cells that begin at `cell`, and returns the place after them. */
function fillStruct({ names, children }: FieldType, row: Row, holder: Plain, read: CellReader, cell: number): number {
  for (let index = 0; index < names.length; index++) {
    const child = children[index]!;
    let value: unknown;
    if (child.kind === "struct") cell = fillStruct(child, row, (value = {}), read, cell);
    else value = read(child, row[cell++]);
    if (value !== undefined) holder[names[index]!] = value;
  }
  return cell;
}

/** Sets every field on `target`. Nested objects are always new, so none is shared with another entity. */
export function fill(table: TableLayout, row: Row, target: Plain, read: CellReader): Plain {
  fillStruct(table.type, row, target, read, FIRST_CELL);
  return target;
}

export function identityOf(row: Row): Plain {
  return { id: row[ID], owner: row[OWNER_CELL] === NO_OWNER ? null : row[OWNER_CELL] };
}

/** Packs an object's fields into a row, and leaves the object as it is. It returns `before` itself if nothing changed. */
export function captureRow(table: TableLayout, object: Plain, before: Row): Row {
  const { columns } = table;
  let row = before as MutableRow;
  let index = 0;
  try {
    for (; index < columns.length; index++) {
      const { parents, name, type } = columns[index]!;
      let holder = object;
      for (let depth = 0; depth < parents.length; depth++) holder = asObject(holder[parents[depth]!]);
      const old = before[FIRST_CELL + index];
      if (!type.children[0] && Object.is(holder[name], writableCell(type, old))) continue;
      const cell = pack(type, holder[name], STATE);
      // A hidden cell is undefined, and stays so whatever predicted code wrote.
      if (old === undefined || same(cell, old)) continue;
      if (row === before) row = before.slice() as MutableRow;
      row[FIRST_CELL + index] = cell;
    }
  } catch (error) {
    if (error instanceof InvalidValue) error.path = pathOf(table, before[ID], columns[index]) + error.path;
    throw error;
  }
  return row;
}
