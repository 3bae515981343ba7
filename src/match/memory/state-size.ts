// Estimates the memory of a state, and of what a tick adds to it, from a sample of the rows.
import type { Packed } from "../../core/codec/field-type.ts";
import { heapBytes } from "../../core/codec/value-size.ts";
import type { State } from "../../core/simulation/state.ts";
import { ID, type Row, type Rows, findRow } from "../../core/world/frame.ts";

const SAMPLES = 16;
const SLOT_BYTES = 8;
const ARRAY_BYTES = 56;

type Value = Packed | Row | Rows | undefined;

/** The sum of `bytesOf` over all items, judged from evenly spread ones. `phase` varies which. */
function sampled<Item>(items: readonly Item[], phase: number, measure: (item: Item) => number): number {
  const count = Math.min(SAMPLES, items.length);
  let total = 0;
  for (let sample = 0; sample < count; sample++)
    total += measure(items[(Math.floor((sample * items.length) / count) + phase) % items.length]!);
  return count === 0 ? 0 : (total * items.length) / count;
}

function bytesOf(value: Value, phase: number): number {
  if (typeof value !== "object" || value === null) return heapBytes(value ?? null);
  return ARRAY_BYTES + sampled<Value>(value, phase, (item) => bytesOf(item, phase));
}

/** A row's cells differ in kind, so each is counted. */
function rowBytes(row: Row, phase: number): number {
  return row.reduce<number>((total, cell) => total + bytesOf(cell, phase), ARRAY_BYTES);
}

export function stateBytes({ frame, secret, timers, tick }: State): number {
  const tables = frame.reduce((total, rows) => total + sampled(rows, tick, (row) => rowBytes(row, tick)), 0);
  return tables + rowBytes(secret, tick) + bytesOf(timers, tick);
}

/** What a cell takes that its old value does not share. The items of an edited list are mostly the old ones. */
function addedTo(old: Value, now: Value, phase: number): number {
  if (old === now || typeof now !== "object" || now === null) return 0;
  const middle = now[now.length >> 1];
  const isEdited = Array.isArray(old) && typeof middle === "object" && old.includes(middle);
  return isEdited ? ARRAY_BYTES + SLOT_BYTES * now.length : bytesOf(now, phase);
}

/** What keeping the frame of `before` costs beside that of the next state. */
export function churnBytes(before: State, { frame, tick }: State): number {
  const addedToRow = (old: Row | undefined, row: Row): number =>
    !old || old === row
      ? 0
      : row.reduce<number>((total, cell, index) => total + SLOT_BYTES + addedTo(old[index], cell, tick), ARRAY_BYTES);
  return frame.reduce((total, rows, table) => {
    const old = before.frame[table]!;
    if (old === rows) return total;
    // A row that was despawned is kept whole, and each change of a table copies its array.
    const despawned = sampled(old, tick, (row) => (findRow(rows, row[ID]) ? 0 : rowBytes(row, tick)));
    const changed = sampled(rows, tick, (row) => addedToRow(findRow(old, row[ID]), row));
    return total + SLOT_BYTES * old.length + despawned + changed;
  }, 0);
}
