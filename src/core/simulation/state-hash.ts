// The hash of a state, which replays store and lockstep clients report. docs/formats.md defines it.
// Stored replays hold these hashes, so a version's result for a given state must never change.
import type { Packed } from "../codec/field-type.ts";
import { hashText, mix } from "../codec/hash.ts";
import { changesBetween } from "../world/change-set.ts";
import type { Row, Rows } from "../world/frame.ts";
import type { State } from "./state.ts";

/** Hash 2 costs only what changed. For a state with no large table or array, it equals hash 1. */
export type HashVersion = 1 | 2;

/** A table or an array of this many items is large. Hash 2 hashes it apart from its surroundings. */
const LARGE_ITEMS = 64;
/** Updating a table's hash takes two rows for each change, so past this share of its rows it is quicker to start again. */
const MAX_SHARE_CHANGED = 0.4;

type Hashed = Packed | Row | Rows | undefined;

const float = /* @__PURE__ */ new DataView(/* @__PURE__ */ new ArrayBuffer(8));
/** Packed values never change, so the hash of a large one is worked out once. */
const arrayHashes = /* @__PURE__ */ new WeakMap<object, number>();
const tableHashes = { 1: /* @__PURE__ */ new WeakMap<Rows, number>(), 2: /* @__PURE__ */ new WeakMap<Rows, number>() };

/** An array of `apartFrom` items or more is taken in as one number: its own hash. */
function hashInto(hash: number, value: Hashed, apartFrom: number): number {
  if (typeof value === "number") {
    if ((value | 0) === value) return mix(hash, value) + 1;
    float.setFloat64(0, value);
    return mix(mix(hash, float.getInt32(0)), float.getInt32(4));
  }
  if (typeof value === "string") return mix(hash, hashText(value));
  if (!value) return mix(hash, 0x6e756c6c);
  if (value.length < apartFrom) return hashItems(hash, value, apartFrom);
  let own = arrayHashes.get(value);
  if (own === undefined) arrayHashes.set(value, (own = hashItems(0, value, apartFrom) | 0));
  return mix(hash, own);
}

function hashItems(hash: number, items: readonly Hashed[], apartFrom: number): number {
  let result = mix(hash, ~items.length);
  for (let index = 0; index < items.length; index++) {
    const item = items[index];
    result =
      typeof item === "number" && (item | 0) === item ? (mix(result, item) + 1) | 0 : hashInto(result, item, apartFrom);
  }
  return result;
}

/** The second mix spreads the last cell over all bits, so that opposite changes in two rows do not cancel in a sum. */
function hashRow(row: Row | undefined): number {
  return row ? mix(hashItems(0, row, LARGE_ITEMS), 0) : 0;
}

/** The sum of the rows' hashes, so that it can be updated from the rows that changed since `before`. */
function sumOfRows(rows: Rows, before: Rows | undefined): number {
  let sum = before && before.length >= LARGE_ITEMS ? tableHashes[2].get(before) : undefined;
  const changes = sum !== undefined && changesBetween(before!, rows, rows.length * MAX_SHARE_CHANGED);
  if (!changes) return rows.reduce((total, row) => (total + hashRow(row)) | 0, 0);
  for (const { old, now } of changes) sum = (sum! - hashRow(old) + hashRow(now)) | 0;
  return sum!;
}

function hashTable(rows: Rows, version: HashVersion, before: Rows | undefined): number {
  const isLarge = rows.length >= LARGE_ITEMS;
  const known = tableHashes[version].get(rows);
  if (known !== undefined) return known;
  const hash =
    isLarge && version === 2 ? sumOfRows(rows, before) : hashItems(0, rows, version === 1 ? Infinity : LARGE_ITEMS);
  // A small table is remembered only once it stands still, since hashing it again is quicker than remembering it.
  if (isLarge || rows === before) tableHashes[version].set(rows, hash);
  return hash;
}

/** `before` is the state of the tick before, if there is one. It makes the hash quicker, and never changes it. */
export function hashState(state: State, version: HashVersion = 1, before?: State): number {
  const apartFrom = version === 1 ? Infinity : LARGE_ITEMS;
  let hash = hashItems(0, [state.clock, state.nextId, state.draws, state.roundCount, state.result ? 1 : 0], apartFrom);
  hash = hashInto(hashInto(hash, state.timers, apartFrom), state.secret, apartFrom);
  state.frame.forEach((rows, table) => (hash = mix(hash, hashTable(rows, version, before?.frame[table]))));
  return hash >>> 0;
}
