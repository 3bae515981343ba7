// Estimates the memory of a state, and of what a tick adds to it, from a sample of the rows.
import type { Packed } from "../../core/codec/field-type.ts";
import { heapBytes } from "../../core/codec/value-size.ts";
import type { State } from "../../core/simulation/state.ts";
import { ID, type Row, type Rows, findRow } from "../../core/world/frame.ts";

const SAMPLES = 16;
const SLOT_BYTES = 8;
const ARRAY_BYTES = 56;

/** Varies which items are sampled. With null, every item is counted. */
export type Phase = number | null;

type Value = Packed | Row | Rows | undefined;

/** The sum of `measure` over all items, judged from evenly spread ones. */
function sampled<Item>(items: readonly Item[], phase: Phase, measure: (item: Item) => number): number {
  if (phase === null) return items.reduce((total, item) => total + measure(item), 0);
  const count = Math.min(SAMPLES, items.length);
  let total = 0;
  for (let sample = 0; sample < count; sample++)
    total += measure(items[(Math.floor((sample * items.length) / count) + phase) % items.length]!);
  return count === 0 ? 0 : (total * items.length) / count;
}

function bytesOf(value: Value, phase: Phase): number {
  if (typeof value !== "object" || value === null) return heapBytes(value ?? null);
  return ARRAY_BYTES + sampled<Value>(value, phase, (item) => bytesOf(item, phase));
}

/** A row's cells differ in kind, so each is counted. */
function rowBytes(row: Row, phase: Phase): number {
  return row.reduce<number>((total, cell) => total + bytesOf(cell, phase), ARRAY_BYTES);
}

export function stateBytes({ frame, secret, timers }: State, phase: Phase): number {
  const tables = frame.reduce((total, rows) => total + sampled(rows, phase, (row) => rowBytes(row, phase)), 0);
  return tables + rowBytes(secret, phase) + bytesOf(timers, phase);
}

/** What a cell takes that its old value does not share. The items of an edited list are mostly the old ones. */
function addedTo(old: Value, now: Value, phase: Phase): number {
  if (old === now || typeof now !== "object" || now === null) return 0;
  const middle = now[now.length >> 1];
  const isEdited = Array.isArray(old) && typeof middle === "object" && old.includes(middle);
  return isEdited ? ARRAY_BYTES + SLOT_BYTES * now.length : bytesOf(now, phase);
}

/** What keeping the frame of `before` costs beside that of the next state. */
export function churnBytes(before: State, { frame }: State, phase: Phase): number {
  const addedToRow = (old: Row | undefined, row: Row): number =>
    !old || old === row
      ? 0
      : row.reduce<number>((total, cell, index) => total + SLOT_BYTES + addedTo(old[index], cell, phase), ARRAY_BYTES);
  return frame.reduce((total, rows, table) => {
    const old = before.frame[table]!;
    if (old === rows) return total;
    // A row that was despawned is kept whole, and each change of a table copies its array.
    const despawned = sampled(old, phase, (row) => (findRow(rows, row[ID]) ? 0 : rowBytes(row, phase)));
    const changed = sampled(rows, phase, (row) => addedToRow(findRow(old, row[ID]), row));
    return total + SLOT_BYTES * old.length + despawned + changed;
  }, 0);
}
