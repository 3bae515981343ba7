import type { Replica } from "../protocol/replica.ts";
import type { TableLayout } from "../schema/layout.ts";
import { type Frame, NO_OWNER, OWNER_CELL, type Row } from "./frame.ts";
import { mergeRows } from "./patch-rows.ts";

/** The world as a player sees it: the entities that it predicts from `predicted`, and the rest from `others`. */
export function mergePredicted(
  replica: Pick<Replica, "predicts">,
  tables: readonly TableLayout[],
  others: Frame,
  predicted: Frame,
): Frame {
  return tables.map((table, index) => {
    if (replica.predicts(table, NO_OWNER)) return predicted[index]!;
    if (!table.predict) return others[index]!;
    const isOwn = (row: Row | undefined): boolean => !!row && replica.predicts(table, row[OWNER_CELL]);
    // An entity whose owner has just changed, to or from this seat, is shown as predicted until both frames agree.
    return mergeRows(predicted[index]!, others[index]!, (own, other) => (isOwn(own) || isOwn(other) ? own : other));
  });
}
