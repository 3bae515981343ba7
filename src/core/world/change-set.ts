// What changed in a table from one frame to the next. The hash, interest, the encoder and the journal all ask here.
import { ID, type Row, type Rows } from "./frame.ts";

/** One entity's row as it was and as it is. A spawn has no `old`, and a despawn no `now`. */
export interface RowChange {
  readonly old: Row | undefined;
  readonly now: Row | undefined;
}

/** The changes in id order, or null if there are more than `most`. */
export function changesBetween(before: Rows, after: Rows, most = Infinity): readonly RowChange[] | null {
  const changes: RowChange[] = [];
  for (let from = 0, to = 0; ;) {
    while (from < before.length && to < after.length && before[from] === after[to]) {
      from++;
      to++;
    }
    const oldId = from < before.length ? before[from]![ID] : Infinity;
    const newId = to < after.length ? after[to]![ID] : Infinity;
    if (oldId === Infinity && newId === Infinity) return changes;
    const change = { old: oldId <= newId ? before[from++] : undefined, now: newId <= oldId ? after[to++] : undefined };
    if (changes.push(change) > most) return null;
  }
}
