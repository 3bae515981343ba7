import type { Replica } from "../../src/core/protocol/replica.ts";
import type { TableLayout } from "../../src/core/schema/layout.ts";
import { type Frame, ID, OWNER_CELL, type Row, RowCursor, findRow } from "../../src/core/world/frame.ts";

/** The world as a player sees it: the entities that it predicts from `predicted`, and the rest from `others`. */
export function mergePredicted(
  replica: Pick<Replica, "predicts">,
  tables: readonly TableLayout[],
  others: Frame,
  predicted: Frame,
): Frame {
  return tables.map((table, index) => {
    const before = others[index]!;
    const after = predicted[index]!;
    if (before === after) return before;
    const isOwn = (row: Row | undefined): boolean => !!row && replica.predicts(table, row[OWNER_CELL]);
    // An entity whose owner has just changed, to or from this seat, is shown as predicted until both frames agree.
    const cursor = new RowCursor(before);
    const own = after.filter((row) => isOwn(row) || isOwn(cursor.seek(row[ID])));
    const rest = before.filter((row) => !isOwn(row) && !findRow(own, row[ID]));
    return [...rest, ...own].sort((a, b) => a[ID] - b[ID]);
  });
}
