import { type BitReader, malformed } from "../codec/bits.ts";
import { type FieldType, wrapAngle } from "../codec/field-type.ts";
import { readChange } from "../codec/value-change.ts";
import { ID_ORDER, readValue } from "../codec/value.ts";
import type { TableLayout } from "../schema/layout.ts";
import type { RowChange } from "../world/change-set.ts";
import { FIRST_CELL, ID, type MutableRow, type Row, type Rows, findRow } from "../world/frame.ts";
import { patchRows } from "../world/patch-rows.ts";
import { addTeleports } from "../world/teleports.ts";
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

function readCells(input: BitReader, table: TableLayout, older: Rows, rows: Row[], ratio: number): void {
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
  let olderPlace = 0;
  let dirtyPlace = nextDirty(-1);

  for (let place = extrapolates ? 0 : dirtyPlace; place < rows.length; place = extrapolates ? place + 1 : dirtyPlace) {
    const last = rows[place]!;
    const dirty = place === dirtyPlace;
    // Most rows are still, and comparing them by identity spares reading them.
    if (!dirty && older[olderPlace] === last) {
      olderPlace++;
      continue;
    }
    while (extrapolates && olderPlace < older.length && older[olderPlace]![ID] < last[ID]) olderPlace++;
    const before = older[olderPlace]?.[ID] === last[ID] ? older[olderPlace++] : undefined;
    if (!dirty && !before) continue;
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
  teleports = input,
): Baseline {
  const tick = baseline.tick + (input.flag() ? 1 : input.unsigned());
  const frame = tables.map((table, index) => {
    const last = baseline.frame[index]!;
    if (!input.flag()) return last;
    let removed: Partial<RowChange>[] = [];
    let added: Partial<RowChange>[] = [];
    if (input.flag()) {
      let place = -1;
      removed = input.list(() => {
        const old = last[(place += input.unsigned() + 1)]!;
        const reason = input.unsigned();
        if (reason !== REPLACED) onRemove?.(index, old, reason);
        return { old };
      });
      // A row that is added again keeps its count of teleports.
      added = readAdded(input, table).map((row) => ({
        now: [...row, ...(findRow(last, row[ID])?.slice(row.length) ?? [])],
      }));
    }
    const rows = patchRows(last, removed).slice();
    readCells(input, table, baseline.older?.frame[index] ?? [], rows, spanRatio(baseline, tick));
    return patchRows(rows, added);
  });
  while (teleports.remainingBits && teleports.flag()) {
    const index = teleports.unsigned();
    const old = findRow(frame[index] ?? [], teleports.unsigned(ID_ORDER)) ?? malformed("A teleport has no entity.");
    frame[index] = patchRows(frame[index]!, [{ old, now: addTeleports(tables[index]!, old, teleports.signed()) }]);
  }
  return nextBaseline(baseline, tick, frame);
}
