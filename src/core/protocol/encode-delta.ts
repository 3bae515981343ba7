// Writes a frame as its difference from a baseline. docs/protocol.md gives the format.
import { BitWriter, bitLength, zigzag } from "../codec/bits.ts";
import { type FieldType, same, wrapAngle } from "../codec/field-type.ts";
import { writeChange } from "../codec/value-change.ts";
import { writeValue } from "../codec/value.ts";
import type { TableLayout } from "../schema/layout.ts";
import { FIRST_CELL, type Frame, ID, OWNER_CELL, type Rows } from "../world/frame.ts";
import { type Candidate, type Comparison, compareRows } from "./compare-rows.ts";
import { type Baseline, extrapolate, spanRatio } from "./delta.ts";
import { type Teleport, findTeleports, writeTeleports } from "./encode-teleports.ts";

const NO_ROWS: Rows = [];
/** Holds most deltas. An array of over 64 bytes is slow to make, and a tick can write hundreds. */
const buffer = /* @__PURE__ */ new Uint8Array(8192);

/** How one changed column is coded in this snapshot. */
interface Plan {
  readonly cell: number;
  readonly type: FieldType;
  readonly extrapolated: boolean;
  /** For each candidate: the zigzagged error of the prediction, or 1 for a changed value that is not counted. */
  readonly residuals: number[];
  order: number;
}

function residualOf(type: FieldType, value: number, guess: number): number {
  return zigzag(type.kind === "angle" ? wrapAngle(value - guess) : value - guess);
}

/** Estimates the bits that a residual takes. Zero gets a discount, since a row of zeros may be skipped altogether. */
function roughCost(residual: number): number {
  return residual === 0 ? 0 : bitLength(residual) + 2;
}

function planColumn(type: FieldType, cell: number, candidates: readonly Candidate[], ratio: number): Plan | null {
  if (!type.counted) {
    const residuals = candidates.map(({ last, next }) => (same(last[cell], next[cell]) ? 0 : 1));
    return residuals.includes(1) ? { cell, type, extrapolated: false, residuals, order: 0 } : null;
  }
  // Most columns of most tables stand still, and the first that moved ends this search.
  if (candidates.every(({ last, next }) => last[cell] === next[cell])) return null;
  const held = new Array<number>(candidates.length);
  const moved = new Array<number>(candidates.length);
  let saving = 0;
  for (let index = 0; index < candidates.length; index++) {
    const { older, last, next } = candidates[index]!;
    const before = last[cell] as number | undefined;
    let fromHeld = 0;
    let fromMoved = 0;
    if (before !== undefined) {
      const value = next[cell] as number;
      fromHeld = residualOf(type, value, before);
      fromMoved = residualOf(type, value, extrapolate(type, before, older[cell], ratio));
    }
    saving += roughCost((held[index] = fromHeld)) - roughCost((moved[index] = fromMoved));
  }
  return { cell, type, extrapolated: saving > 0, residuals: saving > 0 ? moved : held, order: 0 };
}

const lengthCounts = /* @__PURE__ */ new Uint32Array(56);

/** By how many bits a number's length exceeds the exp-Golomb order: the mean extra bits that its code then takes. */
const extraBits = /* @__PURE__ */ Float64Array.from(
  { length: 56 },
  (_, over) => 2 * over - 2 + (over < 8 ? 4 / (1 << over) : 0),
);

/**
 * The exp-Golomb order that makes these numbers about the shortest, the order's own bits included.
 * Only `count` of them will be written, and those that are left out are zeros.
 */
function bestOrder(values: readonly number[], count = values.length): number {
  let longest = 0;
  for (let index = 0; index < values.length; index++) {
    const length = bitLength(values[index]!);
    lengthCounts[length]!++;
    if (length > longest) longest = length;
  }
  let best = 0;
  let bestCost = Infinity;
  for (let order = 0; order <= longest; order++) {
    let cost = 2 * bitLength(order + 1) + count * (order + 1);
    for (let over = 1; order + over <= longest; over++) cost += lengthCounts[order + over]! * extraBits[over]!;
    lengthCounts[order] = 0;
    if (cost >= bestCost) continue;
    best = order;
    bestCost = cost;
  }
  return best;
}

function writeMembership(out: BitWriter, table: TableLayout, { removed, added }: Comparison): void {
  let previous = -1;
  out.list(removed, ([place, reason]) => {
    out.unsigned(place - previous - 1);
    out.unsigned(reason);
    previous = place;
  });
  previous = -1;
  out.list(added, (row) => {
    out.unsigned(row[ID] - previous - 1);
    out.unsigned(row[OWNER_CELL] + 1);
    previous = row[ID];
    table.columns.forEach(({ type }, index) => {
      const cell = row[FIRST_CELL + index];
      if (!type.access || out.flag(cell !== undefined)) writeValue(out, type, cell!);
    });
  });
}

function isDirty(plans: readonly Plan[], candidate: number): boolean {
  for (let index = 0; index < plans.length; index++) if (plans[index]!.residuals[candidate] !== 0) return true;
  return false;
}

function writeCells(
  out: BitWriter,
  plans: readonly (Plan | null)[],
  candidates: Candidate[],
  stayCount: number,
  hasEdits: boolean,
): void {
  const active = plans.filter((plan) => plan !== null);
  const dirty: number[] = [];
  const gaps: number[] = [];
  let previous = -1;
  for (let index = 0; index < candidates.length; index++) {
    if (!isDirty(active, index)) continue;
    const { place } = candidates[index]!;
    dirty.push(index);
    gaps.push(place - previous - 1);
    previous = place;
  }

  for (const plan of plans) {
    if (!out.flag(plan) || !plan?.type.counted) continue;
    plan.order = bestOrder(plan.residuals, dirty.length);
    out.flag(plan.extrapolated);
    out.unsigned(plan.order);
  }
  if (active.length === 0) return;

  // When nearly every row is dirty, saying which ones costs more than coding the zeros of the rest.
  const zeroRowBits = active.reduce((bits, plan) => bits + plan.order + 1, 0);
  const everyRow = out.flag(
    (stayCount - dirty.length) * (zeroRowBits - 1) <= dirty.length + 2 * bitLength(dirty.length) &&
      dirty.length * 2 > stayCount,
  );
  const gapOrder = everyRow ? 0 : bestOrder(gaps);
  if (!everyRow) {
    out.unsigned(dirty.length);
    if (dirty.length > 0) out.unsigned(gapOrder);
  }
  const writeCleanRows = (count: number): void => {
    for (let row = 0; row < count; row++)
      for (const plan of active)
        if (plan.type.counted) out.unsigned(0, plan.order);
        else out.flag(false);
  };
  for (let nth = 0; nth < dirty.length; nth++) {
    const index = dirty[nth]!;
    if (!everyRow) out.unsigned(gaps[nth]!, gapOrder);
    else if (gaps[nth]! > 0) writeCleanRows(gaps[nth]!);
    for (let column = 0; column < active.length; column++) {
      const { cell, type, residuals, order } = active[column]!;
      if (type.counted) out.unsigned(residuals[index]!, order);
      else if (out.flag(residuals[index])) {
        const { last, next } = candidates[index]!;
        writeChange(out, type, last[cell]!, next[cell]!, hasEdits);
      }
    }
  }
  if (everyRow) writeCleanRows(stayCount - previous - 1);
}

/**
 * Encodes a frame as a delta from the baseline. Only visible values affect the coding, so no hidden value can leak.
 * `existing` is the unfiltered frame, and serves only to tell a despawn from leaving the view.
 * `hasEdits` says whether the reader has the capability "edits". A delta that does not end its message needs its own
 * `finish`, since the reader must be able to tell where its teleports end.
 */
export function encodeDelta(
  tables: readonly TableLayout[],
  baseline: Baseline,
  tick: number,
  frame: Frame,
  existing: Frame,
  hasEdits = false,
  finish = writeTeleports,
): Uint8Array {
  const out = new BitWriter(buffer);
  const teleports: Teleport[] = [];
  const ratio = spanRatio(baseline, tick);
  if (!out.flag(tick === baseline.tick + 1)) out.unsigned(tick - baseline.tick);
  tables.forEach((table, index) => {
    const last = baseline.frame[index]!;
    const next = frame[index]!;
    if (last === next) return void out.flag(false);
    const comparison = compareRows(table, baseline.older?.frame[index] ?? NO_ROWS, last, next, existing[index]!);
    const { removed, added, candidates } = comparison;
    findTeleports(table, index, last, comparison, teleports);
    const plans = table.columns.map(({ type }, column) => planColumn(type, FIRST_CELL + column, candidates, ratio));
    const membersChanged = removed.length + added.length > 0;
    if (!out.flag(membersChanged || plans.some(Boolean))) return;
    if (out.flag(membersChanged)) writeMembership(out, table, comparison);
    writeCells(out, plans, candidates, last.length - removed.length, hasEdits);
  });
  finish(out, teleports);
  return out.finish();
}
