import { type RowChange, changesBetween } from "./change-set.ts";
import { ID, type Row, type Rows, placeFor } from "./frame.ts";

/** Gives the item that a changed entity is to have, or undefined to leave the entity out. */
type Choice<Item> = (old: Row | undefined, now: Row | undefined) => Item | undefined;

/**
 * Applies changes, which are in id order, to a copy of `items`: the rows themselves, or an array with an item for
 * each row. The other rows are never read, and nothing is copied if `choose` keeps each old row.
 */
export function patchRows<Item = Row>(
  rows: Rows,
  changes: readonly Partial<RowChange>[],
  choose = ((_, now) => now) as Choice<Item>,
  items = rows as readonly Item[],
): readonly Item[] {
  let patched: Item[] | undefined;
  let from = 0;
  let to = 0;
  const keepUpTo = (end: number): void => {
    if (from === to) from = to = end;
    while (from < end) patched![to++] = items[from++]!;
  };
  for (const { old, now } of changes) {
    const item = choose(old, now);
    if (item === old) continue;
    patched ??= items.slice();
    keepUpTo(old ? rows.indexOf(old, from) : placeFor(rows, now![ID]));
    if (old) from++;
    if (item !== undefined) patched[to++] = item;
  }
  if (!patched) return items;
  keepUpTo(rows.length);
  patched.length = to;
  return patched;
}

/** Merges two versions of a table. `choose` is asked only about the entities whose rows differ. */
export function mergeRows(first: Rows, second: Rows, choose: Choice<Row>): Rows {
  return patchRows(first, changesBetween(first, second)!, choose);
}
