// Finds the patch that turns the bulk of one state into that of another. What did not change is shared between states,
// so most of the work is comparing references.
import { type Packed, same } from "../codec/field-type.ts";
import { ID, type Rows } from "../world/frame.ts";
import { EDIT, INSERT, type Sequence, isSequence } from "./state-patch.ts";
import type { Bulk, Patch, PatchStep } from "./stored-segment.ts";
import { treeBytes } from "./tree-size.ts";

/** The bulk's tables come after its secret and its timers. */
const FIRST_TABLE = 2;
/** A smaller item is replaced whole, because the steps of its own patch would take as much. */
const EDIT_FROM_BYTES = 64;
/** An array this short is a row or a struct, whose items keep their places. */
const SHORT_ITEMS = 16;
/** After a difference, two lists are in step again once this many numbers or characters agree. One larger item is enough. */
const ANCHOR_ITEMS = 6;
/** About what one step of a patch takes. */
const STEP_BYTES = 3;

/** How many more bytes may change before a patch is not worth making. */
interface Allowance {
  bytes: number;
}

/** Collects the steps for one array or string, as a walk over the old and the new one finds them. */
class PatchBuilder {
  readonly steps: PatchStep[] = [];
  /** How far the walk has come in the old and in the new sequence. */
  from = 0;
  to = 0;
  readonly #old: Sequence;
  readonly #now: Sequence;
  readonly #allowance: Allowance;

  constructor(old: Sequence, now: Sequence, allowance: Allowance) {
    this.#old = old;
    this.#now = now;
    this.#allowance = allowance;
  }

  keep(count: number): void {
    if (count === 0) return;
    this.steps.push(count);
    this.from += count;
    this.to += count;
  }

  /** Takes out `dropped` old items, and puts in `added` new ones. */
  splice(dropped: number, added: number): void {
    const allowance = this.#allowance;
    if (dropped > 0) {
      this.steps.push(-dropped);
      allowance.bytes -= STEP_BYTES + treeBytes(this.#old.slice(this.from, (this.from += dropped)), allowance.bytes);
    }
    if (added > 0) {
      const items = this.#now.slice(this.to, (this.to += added));
      this.steps.push([INSERT, items]);
      allowance.bytes -= STEP_BYTES + treeBytes(items, allowance.bytes);
    }
  }

  /** Turns the next `dropped` old items into the next `added` new ones. Large items are paired off, and edited. */
  change(dropped: number, added: number): void {
    const [fromEnd, toEnd] = [this.from + dropped, this.to + added];
    for (let skipped = 0; this.from + skipped < fromEnd && this.to + skipped < toEnd && this.#allowance.bytes > 0;) {
      const [old, now] = [this.#old[this.from + skipped], this.#now[this.to + skipped]];
      if (!isWorthEditing(old, now)) skipped++;
      else {
        this.splice(skipped, skipped);
        this.edit(diffSequence(old as Sequence, now as Sequence, this.#allowance));
        skipped = 0;
      }
    }
    this.splice(fromEnd - this.from, toEnd - this.to);
  }

  edit(patch: Patch): void {
    this.steps.push([EDIT, patch]);
    this.from++;
    this.to++;
  }
}

function isWorthEditing(old: Packed | undefined, now: Packed | undefined): boolean {
  if (!isSequence(old) || !isSequence(now) || typeof old !== typeof now) return false;
  return treeBytes(now, EDIT_FROM_BYTES) > EDIT_FROM_BYTES;
}

/** How many items agree from these places on, up to `most`. */
function runLength(old: Sequence, from: number, now: Sequence, to: number, most: number): number {
  let count = 0;
  while (count < most && same(old[from + count], now[to + count])) count++;
  return count;
}

/** How many old items to drop, and new ones to add, before the two agree again or reach their ends. */
function nextAgreement(old: Sequence, now: Sequence, { from, to }: PatchBuilder, tail: number): [number, number] {
  const [oldLeft, newLeft] = [old.length - tail - from, now.length - tail - to];
  const agrees = (dropped: number, added: number): boolean => {
    const needed = typeof now[to + added] === "object" && now[to + added] !== null ? 1 : ANCHOR_ITEMS;
    if (dropped + needed > oldLeft || added + needed > newLeft) return false;
    return runLength(old, from + dropped, now, to + added, needed) === needed;
  };
  for (let distance = 1; distance < Math.max(oldLeft, newLeft); distance++) {
    if (agrees(distance, distance)) return [distance, distance];
    if (agrees(distance, 0)) return [distance, 0];
    if (agrees(0, distance)) return [0, distance];
    // Items may have been changed just where others were taken out or put in.
    if (distance < SHORT_ITEMS) continue;
    if (agrees(distance - SHORT_ITEMS, SHORT_ITEMS)) return [distance - SHORT_ITEMS, SHORT_ITEMS];
    if (agrees(SHORT_ITEMS, distance - SHORT_ITEMS)) return [SHORT_ITEMS, distance - SHORT_ITEMS];
  }
  return [oldLeft, newLeft];
}

/** Follows items that were changed, added or removed anywhere. It takes linear time, and does not follow a reordering. */
function diffSequence(old: Sequence, now: Sequence, allowance: Allowance): Patch {
  if (old === now) return [old.length];
  const patch = new PatchBuilder(old, now, allowance);
  const shorter = Math.min(old.length, now.length);
  const keepsPlaces = old.length === now.length && old.length <= SHORT_ITEMS;
  patch.keep(runLength(old, 0, now, 0, shorter));
  let tail = 0;
  while (tail < shorter - patch.from && same(old[old.length - 1 - tail], now[now.length - 1 - tail])) tail++;
  const left = (): number => Math.min(old.length - patch.from, now.length - patch.to) - tail;
  while (left() > 0 && allowance.bytes > 0) {
    const [dropped, added] = keepsPlaces ? [1, 1] : nextAgreement(old, now, patch, tail);
    patch.change(dropped, added);
    patch.keep(runLength(old, patch.from, now, patch.to, left()));
  }
  patch.splice(old.length - tail - patch.from, now.length - tail - patch.to);
  patch.keep(tail);
  return patch.steps;
}

/** Pairs the rows by id. */
function diffTable(old: Rows, now: Rows, allowance: Allowance): Patch {
  if (old === now) return [old.length];
  const patch = new PatchBuilder(old as Sequence, now as Sequence, allowance);
  while (allowance.bytes > 0) {
    let { from, to } = patch;
    while (from < old.length && old[from] === now[to]) {
      from++;
      to++;
    }
    patch.keep(from - patch.from);
    const [oldId, newId] = [old[from]?.[ID] ?? Infinity, now[to]?.[ID] ?? Infinity];
    if (oldId === Infinity || newId === Infinity) break;
    if (oldId !== newId) patch.splice(oldId < newId ? 1 : 0, oldId < newId ? 0 : 1);
    else if (same(old[from] as Packed, now[to] as Packed)) patch.keep(1);
    else patch.change(1, 1);
  }
  patch.splice(old.length - patch.from, now.length - patch.to);
  return patch.steps;
}

/** Null if what was taken out and what was put in come to more than about `mostBytes` together. */
export function diffBulk(old: Bulk, now: Bulk, mostBytes: number): Patch | null {
  const allowance = { bytes: mostBytes };
  const patch = now.map((part, index): PatchStep => {
    const diff = index < FIRST_TABLE ? diffSequence : diffTable;
    return [EDIT, diff(old[index] as Sequence & Rows, part as Sequence & Rows, allowance)];
  });
  return allowance.bytes > 0 ? patch : null;
}
