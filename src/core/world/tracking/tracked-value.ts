// Captures a list, a map or a nested object at the cost of a comparison, and packs only the parts that changed.
//
// A part is reused only where this code put it. An object from anywhere else is copied, so one object
// in two places becomes two. Nothing that the rules hold is changed here: what needs rounding is replaced, and its
// unchanged parts move over.
import type { FieldType, Packed } from "../../codec/field-type.ts";
import { InvalidValue, type Plain, STATE, asObject, pack, unpack } from "../../schema/pack.ts";
import { type Quat, unit } from "../../schema/quat.ts";
import { type FlatList, isFlatItem, recaptureFlatList, trackFlatList } from "./flat-list.ts";
import { ItemFinder } from "./item-finder.ts";
import { isExactly, isScalar } from "./scalar.ts";
import { type TrackedBytes, recaptureBytes, trackBytes } from "./tracked-bytes.ts";

/** A plain value that the rules were given, and what it held at the time. */
export interface Tracked {
  readonly value: unknown;
  readonly packed: Packed;
  /** Its items, fields or entries. Null for a scalar, an object of scalars, and a list of either. */
  readonly parts: readonly Tracked[] | null;
}

type Items = readonly Packed[];
type Entries = readonly (readonly [key: string, value: Packed])[];

function present(type: FieldType): FieldType {
  return type.kind === "optional" ? present(type.children[0]!) : type;
}

function listOf(parts: readonly Tracked[]): Tracked {
  return { value: parts.map(({ value }) => value), packed: parts.map(({ packed }) => packed), parts };
}

function structOf({ names }: FieldType, parts: readonly Tracked[]): Tracked {
  const value: Plain = {};
  for (let index = 0; index < parts.length; index++) value[names[index]!] = parts[index]!.value;
  return { value, packed: parts.map(({ packed }) => packed), parts };
}

/** A map's parts are its values. It also keeps its keys in the order that the object lists them, each with its place. */
interface TrackedMap extends Tracked {
  readonly keys: readonly string[];
  readonly places: readonly number[];
}

function mapOf(entries: Entries, parts: readonly Tracked[]): TrackedMap {
  // Unlike assignment, `fromEntries` keeps a key named "__proto__".
  const value = Object.fromEntries(entries.map(([key], place) => [key, parts[place]!.value]));
  // An object lists keys that look like integers first, so its order may not be the entries'.
  const keys = Object.keys(value);
  let placeOf: Map<string, number> | undefined;
  const places = keys.map((key, index) =>
    key === entries[index]![0] ? index : (placeOf ??= new Map(entries.map(([one], place) => [one, place]))).get(key)!,
  );
  return { value, packed: entries, parts, keys, places };
}

/** Unpacks a value, and remembers each object that it made. */
export function track(declared: FieldType, packed: Packed): Tracked {
  const type = present(declared);
  const { kind, children } = type;
  if (packed !== null && kind === "bytes") return trackBytes(type, packed as Items);
  if (packed !== null && kind === "list" && isFlatItem(children[0]!))
    return trackFlatList(children[0]!, packed as Items);
  if (packed === null || (kind !== "map" && children.every(isScalar)))
    return { value: unpack(declared, packed), packed, parts: null };
  if (kind === "map") {
    const entries = packed as Entries;
    const parts = entries.map(([, value]) => track(children[0]!.children[1]!, value));
    return mapOf(entries, parts);
  }
  const parts = (packed as Items).map((part, index) => track(children[kind === "list" ? 0 : index]!, part));
  return { value: kind === "list" ? parts.map(({ value }) => value) : structOf(type, parts).value, packed, parts };
}

function copyOf(type: FieldType, value: unknown): Tracked {
  return track(type, pack(type, value, STATE));
}

function isSameFlatStruct({ kind, names, children }: FieldType, value: Plain, steps: Items): boolean {
  const packed = kind === "quat" ? unit(steps as Quat) : steps;
  let index = 0;
  for (const name in value) {
    if (name !== names[index] || !isExactly(children[index]!, value[name], packed[index]!)) return false;
    index++;
  }
  return index === names.length;
}

function recaptureStruct(type: FieldType, value: Plain, known: Tracked): Tracked {
  const { names, children } = type;
  const parts = known.parts!.map((part, index) => recapture(children[index]!, value[names[index]!], part));
  let index = 0;
  for (const name in value)
    if (name !== names[index] || parts[index] !== known.parts![index++]) return structOf(type, parts);
  return index === names.length && value === known.value ? known : structOf(type, parts);
}

function recaptureList(item: FieldType, items: readonly unknown[], known: Tracked): Tracked {
  const before = known.parts!;
  const finder = new ItemFinder(before.map(({ value }) => value));
  const parts = Array.from(items, (value) => {
    const found = finder.find(value);
    return found < 0 ? copyOf(item, value) : recapture(item, value, before[found]!);
  });
  const isSame = items === known.value && parts.length === before.length;
  return isSame && parts.every((part, index) => part === before[index]) ? known : listOf(parts);
}

function recaptureMap(type: FieldType, map: Plain, known: TrackedMap): Tracked {
  const [keyType, valueType] = type.children[0]!.children as [FieldType, FieldType];
  const before = known.parts!;
  const entries = known.packed as Entries;
  const keys = Object.keys(map);
  if (keys.length === known.keys.length && keys.every((key, index) => key === known.keys[index])) {
    const parts = before.slice();
    known.places.forEach((place, index) => (parts[place] = recapture(valueType, map[keys[index]!], before[place]!)));
    if (map === known.value && parts.every((part, place) => part === before[place])) return known;
    const changed = entries.map((entry, place) =>
      parts[place] === before[place] ? entry : ([entry[0], parts[place]!.packed] as const),
    );
    return mapOf(changed, parts);
  }
  checkRoom(type, keys.length);
  const placeOf = new Map(entries.map(([key], place) => [key, place]));
  const byKey = new Map<string, Tracked>();
  for (const key of keys) {
    const place = placeOf.get(key);
    if (place === undefined) byKey.set(pack(keyType, key, STATE) as string, copyOf(valueType, map[key]));
    else byKey.set(key, recapture(valueType, map[key], before[place]!));
  }
  const sorted = [...byKey.keys()].sort();
  const parts = sorted.map((key) => byKey.get(key)!);
  const changed = sorted.map((key, index) => {
    const entry = entries[placeOf.get(key) ?? entries.length];
    return entry && Object.is(entry[1], parts[index]!.packed) ? entry : ([key, parts[index]!.packed] as const);
  });
  return mapOf(changed, parts);
}

function checkRoom({ high }: FieldType, length: number): void {
  if (length > high) throw new InvalidValue("is over its limit");
}

/**
 * Gives `known` itself if `value` is still that object and holds the same. Otherwise the rules must be given the new value.
 * It throws `InvalidValue`, but with no path: `pack` names the fault.
 */
export function recapture(declared: FieldType, value: unknown, known: Tracked): Tracked {
  const { packed, parts } = known;
  if (typeof packed !== "object" || packed === null || typeof value !== "object" || value === null)
    return Object.is(value, known.value) ? known : copyOf(declared, value);
  const type = present(declared);
  if (type.kind === "bytes") {
    if (!(value instanceof Uint8Array)) return copyOf(declared, value);
    checkRoom(type, value.length);
    return recaptureBytes(value, known as TrackedBytes);
  }
  if (type.kind === "list") {
    if (!Array.isArray(value)) return copyOf(declared, value);
    checkRoom(type, value.length);
    const item = type.children[0]!;
    return parts ? recaptureList(item, value, known) : recaptureFlatList(item, value, known as FlatList);
  }
  if (type.kind === "map") return recaptureMap(type, asObject(value), known as TrackedMap);
  if (parts) return recaptureStruct(type, asObject(value), known);
  return value === known.value && isSameFlatStruct(type, value as Plain, packed) ? known : copyOf(declared, value);
}
