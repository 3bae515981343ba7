import type { TableLayout } from "../schema/layout.ts";
import { type Frame, NO_OWNER, OWNER_CELL, type Row } from "./frame.ts";
import { mergeRows } from "./patch-rows.ts";

/**
 * The world as a player sees it: the entities that it predicts from `predicted`, and the rest from `others`.
 * A client draws this, and `ctx.rewind` gives it on both ends.
 */
export function mergePredicted(
  player: { predicts(table: TableLayout, owner: number): boolean },
  tables: readonly TableLayout[],
  others: Frame,
  predicted: Frame,
): Frame {
  return tables.map((table, index) => {
    if (player.predicts(table, NO_OWNER)) return predicted[index]!;
    if (!table.predict) return others[index]!;
    const isOwn = (row: Row | undefined): boolean => !!row && player.predicts(table, row[OWNER_CELL]);
    // An entity whose owner has just changed, to or from this seat, is shown as predicted until both frames agree.
    return mergeRows(predicted[index]!, others[index]!, (own, other) => (isOwn(own) || isOwn(other) ? own : other));
  });
}
