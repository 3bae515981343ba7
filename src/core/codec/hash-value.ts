// Hashes packed values for the state hash. docs/formats.md defines it, and stored replays depend on every bit.
import type { Packed } from "./field-type.ts";
import { hashText, mix } from "./hash.ts";

/** Hash 2 takes in an array of this many items as one number, which can be remembered and updated. */
export const LARGE_ITEMS = 64;

export type Hashed = Packed | undefined | readonly Hashed[];

/** Items that one version of a list has kept from the one before. */
export interface KeptRun {
  readonly from: number;
  readonly to: number;
  length: number;
}

/** It is odd, so its powers repeat after 2^30, and a negative power is a large positive one. */
const BASE = 0x2c1b3c6d;
const PERIOD_MASK = 2 ** 30 - 1;
/** An update takes a power for each item, so past this share of them it is quicker to start again. */
const MAX_SHARE_EDITED = 1 / 8;

const float = /* @__PURE__ */ new DataView(/* @__PURE__ */ new ArrayBuffer(8));
/** Packed values never change, so the sum of a large one is worked out once. */
const sums = /* @__PURE__ */ new WeakMap<object, number>();

/** An array of `apartFrom` items or more is taken in as its length and its weighted sum. */
export function hashInto(hash: number, value: Hashed, apartFrom: number): number {
  if (typeof value === "number") {
    if ((value | 0) === value) return mix(hash, value) + 1;
    float.setFloat64(0, value);
    return mix(mix(hash, float.getInt32(0)), float.getInt32(4));
  }
  if (typeof value === "string") return mix(hash, hashText(value));
  if (!value) return mix(hash, 0x6e756c6c);
  return value.length < apartFrom ? hashItems(hash, value, apartFrom) : mix(mix(hash, ~value.length), sumOf(value));
}

export function hashItems(hash: number, items: readonly Hashed[], apartFrom: number): number {
  let result = mix(hash, ~items.length);
  for (let index = 0; index < items.length; index++) {
    const item = items[index];
    result =
      typeof item === "number" && (item | 0) === item ? (mix(result, item) + 1) | 0 : hashInto(result, item, apartFrom);
  }
  return result;
}

/** The second mix spreads the last number over all bits, so that opposite changes in two terms do not cancel in a sum. */
function termOf(item: Hashed): number {
  return mix(hashInto(0, item, LARGE_ITEMS), 0);
}

/** The sum of each item's term times `BASE` to the power of its index. Sliding the list only multiplies it. */
function sumOf(items: readonly Hashed[]): number {
  let sum = sums.get(items);
  if (sum !== undefined) return sum;
  sum = 0;
  for (let index = items.length - 1; index >= 0; index--) sum = (Math.imul(sum, BASE) + termOf(items[index])) | 0;
  sums.set(items, sum);
  return sum;
}

function power(exponent: number): number {
  let result = 1;
  for (let left = exponent & PERIOD_MASK, square = BASE; left > 0; left >>= 1, square = Math.imul(square, square))
    if (left & 1) result = Math.imul(result, square);
  return result;
}

/** The part of a list's sum that comes from the items outside some runs, which are in order. */
function sumOutside(items: readonly Packed[], runs: readonly KeptRun[], start: "from" | "to"): number {
  let [sum, index] = [0, 0];
  for (const run of [...runs, { from: items.length, to: items.length, length: 0 }]) {
    for (; index < run[start]; index++) sum = (sum + Math.imul(termOf(items[index]), power(index))) | 0;
    index += run.length;
  }
  return sum;
}

/** Works out an edited list's sum from the old one's, if that is known and the edit is small. It changes no hash. */
export function carryHash(before: readonly Packed[], after: readonly Packed[], runs: readonly KeptRun[]): void {
  const sum = after.length >= LARGE_ITEMS && runs.length > 0 ? sums.get(before) : undefined;
  if (sum === undefined) return;
  const longest = runs.reduce((best, run) => (run.length > best.length ? run : best));
  const shift = longest.to - longest.from;
  const moved = runs.filter(({ from, to }) => to - from === shift);
  const keptCount = moved.reduce((count, { length }) => count + length, 0);
  if (before.length + after.length - 2 * keptCount > after.length * MAX_SHARE_EDITED) return;
  const kept = Math.imul(sum - sumOutside(before, moved, "from"), power(shift));
  sums.set(after, (kept + sumOutside(after, moved, "to")) | 0);
}
