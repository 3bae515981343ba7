// Tracks the two commonest large lists, of scalars and of objects of scalars, in a form that is quick to compare.
import type { FieldType, Packed } from "../../codec/field-type.ts";
import { type KeptRun, carryHash } from "../../codec/hash-value.ts";
import { type Plain, STATE, pack, unpack } from "../../schema/pack.ts";
import { ItemFinder } from "./item-finder.ts";
import { isExactly, isScalar } from "./scalar.ts";

export interface FlatList {
  readonly value: readonly unknown[];
  readonly packed: readonly Packed[];
  readonly parts: null;
  /** A copy of `value` as it was handed out. For a list of integers it is `packed` itself. */
  readonly items: readonly unknown[];
  /** The objects' fields, one after another, so that a comparison reads no object but the rules' own. */
  readonly fields: readonly unknown[];
}

/** Runs of at least this many items are copied as blocks. */
const MIN_BLOCK = 32;
/** A bound on the blocks, since each is an argument of one call. */
const MAX_BLOCKS = 1024;
const NONE: readonly unknown[] = [];

export function isFlatItem(item: FieldType): boolean {
  return isScalar(item) || (item.kind === "struct" && item.children.every(isScalar));
}

function fieldsOf({ names }: FieldType, objects: readonly unknown[]): unknown[] {
  const fields: unknown[] = [];
  for (const object of objects) for (const name of names) fields.push((object as Plain)[name]);
  return fields;
}

export function trackFlatList(item: FieldType, packed: readonly Packed[]): FlatList {
  const items = item.kind === "int" ? packed : packed.map((one) => unpack(item, one));
  const fields = item.kind === "struct" ? fieldsOf(item, items) : NONE;
  return { value: items.slice(), packed, parts: null, items, fields };
}

/** `Object.is`, in the form that engines compile best. No state is NaN. */
function isSame(value: unknown, model: unknown): boolean {
  return value === model && (value !== 0 || Object.is(value, model));
}

/** A `for…in` loop reads an object of any shape quickly, and also finds a property that was added or deleted. */
function hasFields(object: Plain, names: readonly string[], fields: readonly unknown[], first: number): boolean {
  let index = 0;
  for (const name in object) {
    if (name !== names[index] || !isSame(object[name], fields[first + index])) return false;
    index++;
  }
  return index === names.length;
}

/** Scalars are compared in place. */
function keptScalars(items: readonly unknown[], before: readonly unknown[]): KeptRun[] {
  const runs: KeptRun[] = [];
  const end = Math.min(items.length, before.length);
  for (let index = 0; index < end; index++) {
    const from = index;
    while (index < end && isSame(items[index], before[index])) index++;
    if (index > from) runs.push({ from, to: from, length: index - from });
  }
  return runs;
}

/** Objects are known by their identity, so those of a list that slid, grew or was filtered are still found. */
function keptObjects({ names }: FieldType, items: readonly unknown[], known: FlatList): KeptRun[] {
  const { items: before, fields } = known;
  const finder = new ItemFinder(before);
  const runs: KeptRun[] = [];
  for (let to = 0; to < items.length;) {
    const from = finder.find(items[to]);
    const most = from < 0 ? 0 : Math.min(items.length - to, before.length - from);
    let length = 0;
    for (; length < most; length++) {
      const object = before[from + length] as Plain;
      if (object !== items[to + length] || !hasFields(object, names, fields, (from + length) * names.length)) break;
    }
    if (length > 0) runs.push({ from, to, length });
    if (length > 1) finder.pass(length - 1);
    to += length || 1;
  }
  return runs;
}

/** Builds an array whose items are each `width` wide, from runs of `before` and, between them, `fresh` in order. */
function join<Item>(before: readonly Item[], runs: readonly KeptRun[], fresh: readonly Item[], width: number): Item[] {
  const blocks: Item[][] = [[]];
  let [taken, filled] = [0, 0];
  for (const { from, to, length } of runs) {
    const block = blocks.at(-1)!;
    for (; filled < to * width; filled++) block.push(fresh[taken++]!);
    const [start, end] = [from * width, (from + length) * width];
    if (length >= MIN_BLOCK && blocks.length < MAX_BLOCKS) blocks.push(before.slice(start, end), []);
    else for (let index = start; index < end; index++) block.push(before[index]!);
    filled += end - start;
  }
  return blocks.shift()!.concat(...blocks, fresh.slice(taken));
}

/** The same, but it may change `before`, which is quicker for a list that only gained or lost items at its ends. */
function joinInPlace(before: readonly unknown[], runs: readonly KeptRun[], fresh: unknown[], width: number): unknown[] {
  if (runs.length !== 1 || fresh.length > MAX_BLOCKS) return join(before, runs, fresh, width);
  const [{ from, to, length }, items] = [runs[0]!, before as unknown[]];
  items.length = (from + length) * width;
  items.splice(0, from * width, ...fresh.slice(0, to * width));
  items.push(...fresh.slice(to * width));
  return items;
}

/** Scalars that were replaced where they stand need one copy of the list, where `join` would make two. */
function replaceScalars(before: readonly Packed[], runs: readonly KeptRun[], fresh: readonly Packed[]): Packed[] {
  const items = before.slice();
  let [taken, index] = [0, 0];
  for (const { to, length } of [...runs, { to: items.length, length: 0 }]) {
    while (index < to) items[index++] = fresh[taken++]!;
    index += length;
  }
  return items;
}

/** As `recapture`. Only the items that are new or changed are packed. If there are any, `known` is used up. */
export function recaptureFlatList(item: FieldType, value: readonly unknown[], known: FlatList): FlatList {
  const isObjects = item.kind === "struct";
  const runs = isObjects ? keptObjects(item, value, known) : keptScalars(value, known.items);
  if (value.length === known.items.length && (runs[0]?.length ?? 0) === value.length)
    return value === known.value ? known : { ...known, value: known.items.slice() };
  const fresh: Packed[] = [];
  // The rules can keep their own array of scalars, unless one of them has to be rounded.
  let isValueKept = !isObjects && value === known.value;
  let index = 0;
  for (const { to, length } of [...runs, { to: value.length, length: 0 }]) {
    for (; index < to; index++) {
      fresh.push(pack(item, value[index], STATE));
      isValueKept &&= isExactly(item, value[index], fresh.at(-1)!);
    }
    index += length;
  }
  const isInPlace = !isObjects && value.length === known.packed.length;
  const packed = isInPlace ? replaceScalars(known.packed, runs, fresh) : join(known.packed, runs, fresh, 1);
  carryHash(known.packed, packed, runs);
  const made = fresh.map((one): unknown => unpack(item, one));
  const items = item.kind === "int" ? packed : joinInPlace(known.items, runs, made, 1);
  const fields = isObjects ? joinInPlace(known.fields, runs, fieldsOf(item, made), item.names.length) : NONE;
  return { value: isValueKept ? value : items.slice(), packed, parts: null, items, fields };
}
