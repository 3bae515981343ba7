// Lines up a table's rows in the two frames of a baseline and the frame to send.
import type { TableLayout } from "../schema/layout.ts";
import { type RowChange, notedChanges } from "../world/change-set.ts";
import { ID, OWNER_CELL, type Row, type Rows, indexOfId } from "../world/frame.ts";
import { DESPAWNED, HIDDEN, REPLACED } from "./delta.ts";

/** A row that stays in view and that changed in this snapshot or the last. */
export interface Candidate {
  /** Its place among the rows that stay. */
  readonly place: number;
  /** The same as `last` for a row that was not there before. */
  readonly older: Row;
  readonly last: Row;
  readonly next: Row;
}

export interface Comparison {
  readonly removed: [place: number, reason: number][];
  readonly added: Row[];
  readonly candidates: Candidate[];
}

type Changes = readonly RowChange[];

/** Up to this many rows, the engine's own scan for an object is quicker than a search by id. */
const MAX_SCANNED_ROWS = 2048;

function sameAccess(table: TableLayout, last: Row, next: Row): boolean {
  if (last[OWNER_CELL] !== next[OWNER_CELL]) return false;
  return !table.hasHiddenColumns || last.every((cell, index) => (cell === undefined) === (next[index] === undefined));
}

function removal(table: TableLayout, row: Row, now: Row | undefined, existing: Rows): number | null {
  if (!now) return indexOfId(existing, row[ID]) < 0 ? DESPAWNED : HIDDEN;
  return now === row || sameAccess(table, row, now) ? null : REPLACED;
}

/** Goes through every row. Most are the same object in all three frames, and need no comparison of cells. */
function compareAll(table: TableLayout, older: Rows, last: Rows, next: Rows, existing: Rows): Comparison {
  const result: Comparison = { removed: [], added: [], candidates: [] };
  const [olderCount, nextCount] = [older.length, next.length];
  let back = 0;
  let to = 0;
  for (let from = 0; from < last.length; from++) {
    const row = last[from]!;
    if (to < nextCount && back < olderCount && row === next[to] && row === older[back]) {
      back++;
      to++;
      continue;
    }
    const id = row[ID];
    while (back < olderCount && older[back]![ID] < id) back++;
    const before = back < olderCount && older[back]![ID] === id ? older[back++]! : row;
    while (to < nextCount && next[to]![ID] < id) result.added.push(next[to++]!);
    const now = to < nextCount && next[to]![ID] === id ? next[to] : undefined;
    const reason = removal(table, row, now, existing);
    if (reason !== null) result.removed.push([from, reason]);
    else {
      to++;
      if (now === row && before === row) continue;
      result.candidates.push({ place: from - result.removed.length, older: before, last: row, next: now! });
    }
  }
  while (to < nextCount) result.added.push(next[to++]!);
  return result;
}

function idOf({ old, now }: RowChange): number {
  return (old ?? now)![ID];
}

/** Looks only at the rows that changed `earlier`, from the older frame to the last, or are `recent` changes. */
function compareChanged(table: TableLayout, last: Rows, earlier: Changes, recent: Changes, existing: Rows): Comparison {
  const result: Comparison = { removed: [], added: [], candidates: [] };
  const isShort = last.length <= MAX_SCANNED_ROWS;
  let from = 0;
  for (let back = 0, to = 0; back < earlier.length || to < recent.length;) {
    const backId = back < earlier.length ? idOf(earlier[back]!) : Infinity;
    const toId = to < recent.length ? idOf(recent[to]!) : Infinity;
    const first = backId <= toId ? earlier[back++] : undefined;
    const second = toId <= backId ? recent[to++] : undefined;
    const row = second ? second.old : first!.now;
    const now = second ? second.now : row;
    if (row) {
      from = isShort ? last.indexOf(row, from) : indexOfId(last, row[ID]);
      const reason = removal(table, row, now, existing);
      if (reason === null) {
        result.candidates.push({
          place: from - result.removed.length,
          older: first?.old ?? row,
          last: row,
          next: now!,
        });
        continue;
      }
      result.removed.push([from, reason]);
    }
    if (now) result.added.push(now);
  }
  return result;
}

/** `existing` is the unfiltered table, and serves only to tell a despawn from leaving the view. */
export function compareRows(table: TableLayout, older: Rows, last: Rows, next: Rows, existing: Rows): Comparison {
  const recent = notedChanges(last, next);
  const earlier = recent && notedChanges(older, last);
  return earlier
    ? compareChanged(table, last, earlier, recent, existing)
    : compareAll(table, older, last, next, existing);
}
