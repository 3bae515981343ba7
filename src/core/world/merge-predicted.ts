import type { TableLayout } from "../schema/layout.ts";
import { type Frame, NO_OWNER, OWNER_CELL, type Row } from "./frame.ts";
import { mergeRows } from "./patch-rows.ts";
import { type Predicting, moveRiders } from "./riders.ts";

/** The entities that a player predicts from `predicted`, and the rest from `others`. */
export function mergePredicted(
  player: Predicting,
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

/**
 * The world as a player sees it: the two frames merged, with each rider beside its carrier as it is in its own frame.
 * A client draws this, and `ctx.rewind` gives it on both ends.
 */
export function mergeAsDrawn(
  player: Predicting,
  tables: readonly TableLayout[],
  others: Frame,
  predicted: Frame,
): Frame {
  return moveRiders(
    player,
    tables,
    mergePredicted(player, tables, others, predicted),
    (axis, [, isPredicted], [carrier]) => carrier(axis) - carrier(axis, isPredicted ? predicted : others),
  );
}
