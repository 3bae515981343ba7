// Writes which entities teleported between two frames. It follows a delta, where a client of the first release stops.
import type { BitWriter } from "../codec/bits.ts";
import { ID_ORDER } from "../codec/value.ts";
import type { TableLayout } from "../schema/layout.ts";
import { ID, type Row, type Rows, findRow } from "../world/frame.ts";
import { hasTeleported, teleportsOf } from "../world/teleports.ts";
import type { Comparison } from "./compare-rows.ts";

export type Teleport = readonly [table: number, id: number, count: number];

/** Only an entity that is in both frames counts, so nobody learns what one did while it was out of their view. */
export function findTeleports(
  table: TableLayout,
  index: number,
  lastRows: Rows,
  { candidates, added, removed }: Comparison,
  found: Teleport[],
): void {
  const note = (last: Row | undefined, next: Row): void => {
    const count = last ? teleportsOf(table, next) - teleportsOf(table, last) : 0;
    if (count !== 0) found.push([index, next[ID], count]);
  };
  for (const { last, next } of candidates) if (hasTeleported(next) || hasTeleported(last)) note(last, next);
  // A row that changes hands is removed and added again.
  if (removed.length > 0) for (const next of added) note(findRow(lastRows, next[ID]), next);
}

/** A clear flag or the end of the message ends the list, so an empty one at the end of a message takes no bits. */
export function writeTeleports(out: BitWriter, teleports: readonly Teleport[]): void {
  for (const [table, id, count] of teleports) {
    out.flag(true);
    out.unsigned(table);
    out.unsigned(id, ID_ORDER);
    out.signed(count);
  }
}

/** For a delta that something follows. */
export function writeEndedTeleports(out: BitWriter, teleports: readonly Teleport[]): void {
  writeTeleports(out, teleports);
  out.flag(false);
}
