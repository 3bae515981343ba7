import type { BitReader } from "../codec/bits.ts";
import { type FieldType, wrapAngle } from "../codec/field-type.ts";
import { readChange } from "../codec/value-change.ts";
import { readValue } from "../codec/value.ts";
import type { TableLayout } from "../schema/layout.ts";
import { FIRST_CELL, ID, type MutableRow, type Row, RowCursor, type Rows } from "../world/frame.ts";
import { type Baseline, REPLACED, extrapolate, nextBaseline, spanRatio } from "./delta.ts";

/** Called for each row that left the snapshot, with its last values. */
export type RemovalListener = (table: number, row: Row, reason: number) => void;

interface Plan {
  readonly cell: number;
  readonly type: FieldType;
  readonly extrapolated: boolean;
  readonly order: number;
}

function readAdded(input: BitReader, table: TableLayout): Row[] {
  let id = -1;
  return input.list(() => [
    (id += input.unsigned() + 1),
    input.unsigned() - 1,
    ...table.columns.map(({ type }) => (!type.access || input.flag() ? readValue(input, type) : undefined)),
  ]);
}

function readCells(input: BitReader, table: TableLayout, older: Rows | undefined, rows: Row[], ratio: number): void {
  const plans: Plan[] = [];
  table.columns.forEach(({ type }, index) => {
    if (!input.flag()) return;
    const extrapolated = type.counted && input.flag();
    plans.push({ cell: FIRST_CELL + index, type, extrapolated, order: type.counted ? input.unsigned() : 0 });
  });
  if (plans.length === 0) return;

  const everyRow = input.flag();
  let remaining = everyRow ? rows.length : input.unsigned();
  const gapOrder = everyRow || remaining === 0 ? 0 : input.unsigned();
  const nextDirty = (after: number): number =>
    remaining-- > 0 ? after + 1 + (everyRow ? 0 : input.unsigned(gapOrder)) : Infinity;
  const extrapolates = plans.some((plan) => plan.extrapolated);
  const olders = new RowCursor(older);
  let dirtyPlace = nextDirty(-1);

  for (let place = extrapolates ? 0 : dirtyPlace; place < rows.length; place = extrapolates ? place + 1 : dirtyPlace) {
    const last = rows[place]!;
    const before = extrapolates ? olders.seek(last[ID]) : undefined;
    const dirty = place === dirtyPlace;
    if (!dirty && (before === last || !before)) continue;
    let row = last as MutableRow;
    for (const { cell, type, extrapolated, order } of plans) {
      let value = last[cell];
      if (type.counted) {
        const residual = dirty ? input.signed(order) : 0;
        if (value === undefined) continue;
        value =
          (extrapolated ? extrapolate(type, value as number, before?.[cell], ratio) : (value as number)) + residual;
        if (type.kind === "angle") value = wrapAngle(value);
        if (value === last[cell]) continue;
      } else if (dirty && input.flag()) value = readChange(input, type, value!);
      else continue;
      if (row === last) rows[place] = row = last.slice() as MutableRow;
      row[cell] = value;
    }
    if (dirty) dirtyPlace = nextDirty(place);
  }
}

/** Reads what `encodeDelta` wrote. Rows that did not change are the same objects as in the baseline. */
export function decodeDelta(
  tables: readonly TableLayout[],
  baseline: Baseline,
  input: BitReader,
  onRemove?: RemovalListener,
): Baseline {
  const tick = baseline.tick + (input.flag() ? 1 : input.unsigned());
  const frame = tables.map((table, index) => {
    const last = baseline.frame[index]!;
    if (!input.flag()) return last;
    let rows = last.slice();
    let added: Row[] = [];
    if (input.flag()) {
      const removed = new Set<Row>();
      let place = -1;
      input.list(() => {
        const row = last[(place += input.unsigned() + 1)]!;
        const reason = input.unsigned();
        removed.add(row);
        if (reason !== REPLACED) onRemove?.(index, row, reason);
      });
      if (removed.size > 0) rows = rows.filter((row) => !removed.has(row));
      added = readAdded(input, table);
    }
    readCells(input, table, baseline.older?.frame[index], rows, spanRatio(baseline, tick));
    return added.length > 0 ? rows.concat(added).sort((a, b) => a[ID] - b[ID]) : rows;
  });
  return nextBaseline(baseline, tick, frame);
}
