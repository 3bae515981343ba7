// A predicted frame crosses to the page as its differences from a confirmed frame that both sides hold.
import { changesBetween } from "../../src/core/world/change-set.ts";
import { type Frame, ID, type Row, findRow } from "../../src/core/world/frame.ts";
import { patchRows } from "../../src/core/world/patch-rows.ts";

/** Stands for a list or a map that is as in the confirmed row, so that it is not cloned. No cell is a boolean. */
const UNCHANGED = true;

/** For each table, the entities that differ, in id order. One that has despawned has no cells. */
export type FramePatch = readonly (readonly (readonly [id: number, cells?: (Row[number] | typeof UNCHANGED)[]])[])[];

export function diffFrame(confirmed: Frame, predicted: Frame): FramePatch {
  return confirmed.map((rows, table) =>
    changesBetween(rows, predicted[table]!)!.map(({ old, now }) => [
      (old ?? now)![ID],
      now?.map((cell, index) => (typeof cell === "object" && cell === old?.[index] ? UNCHANGED : cell)),
    ]),
  );
}

export function patchFrame(confirmed: Frame, patch: FramePatch): Frame {
  return confirmed.map((rows, table) => {
    const changes = patch[table]!.map(([id, cells]) => {
      const old = findRow(rows, id);
      const now = cells?.map((cell, index) => (cell === UNCHANGED ? old![index] : cell));
      return { old, now: now as Row | undefined };
    });
    return patchRows(rows, changes);
  });
}
