// The hash of a state, which replays store and lockstep clients report. docs/formats.md defines it.
// Stored replays hold these hashes, so a version's result for a given state must never change.
import { LARGE_ITEMS, hashInto, hashItems } from "../codec/hash-value.ts";
import { mix } from "../codec/hash.ts";
import { changesBetween } from "../world/change-set.ts";
import type { Row, Rows } from "../world/frame.ts";
import { hasTeleported, withoutTeleports } from "../world/teleports.ts";
import type { State } from "./state.ts";

/** Hash 2 costs only what changed. For a state with no large table or array, it equals hash 1. */
export type HashVersion = 1 | 2;

/** Updating a table's hash takes two rows for each change, so past this share of its rows it is quicker to start again. */
const MAX_SHARE_CHANGED = 0.4;

const tableHashes = { 1: /* @__PURE__ */ new WeakMap<Rows, number>(), 2: /* @__PURE__ */ new WeakMap<Rows, number>() };

/** The second mix spreads the last cell over all bits, so that opposite changes in two rows do not cancel in a sum. */
function hashRow(row: Row | undefined): number {
  return row ? mix(hashItems(0, withoutTeleports(row), LARGE_ITEMS), 0) : 0;
}

/** The sum of the rows' hashes, so that it can be updated from the rows that changed since `before`. */
function sumOfRows(rows: Rows, before: Rows | undefined): number {
  let sum = before && before.length >= LARGE_ITEMS ? tableHashes[2].get(before) : undefined;
  const changes = sum !== undefined && changesBetween(before!, rows, rows.length * MAX_SHARE_CHANGED);
  if (!changes) return rows.reduce((total, row) => (total + hashRow(row)) | 0, 0);
  for (const { old, now } of changes) sum = (sum! - hashRow(old) + hashRow(now)) | 0;
  return sum!;
}

/** Teleports are left out, since each lockstep client counts them from its own start, and a released one not at all. */
function hashed(rows: Rows): Rows {
  return rows.some(hasTeleported) ? rows.map(withoutTeleports) : rows;
}

function hashTable(rows: Rows, version: HashVersion, before: Rows | undefined): number {
  const isLarge = rows.length >= LARGE_ITEMS;
  const known = tableHashes[version].get(rows);
  if (known !== undefined) return known;
  const hash =
    isLarge && version === 2
      ? sumOfRows(rows, before)
      : hashItems(0, hashed(rows), version === 1 ? Infinity : LARGE_ITEMS);
  // A small table is remembered only once it stands still, since hashing it again is quicker than remembering it.
  if (isLarge || rows === before) tableHashes[version].set(rows, hash);
  return hash;
}

/** `before` is the state of the tick before, if there is one. It makes the hash quicker, and never changes it. */
export function hashState(state: State, version: HashVersion, before?: State): number {
  const apartFrom = version === 1 ? Infinity : LARGE_ITEMS;
  let hash = hashItems(0, [state.clock, state.nextId, state.draws, state.roundCount, state.result ? 1 : 0], apartFrom);
  hash = hashInto(hashInto(hash, state.timers, apartFrom), state.secret, apartFrom);
  state.frame.forEach((rows, table) => (hash = mix(hash, hashTable(rows, version, before?.frame[table]))));
  return hash >>> 0;
}
