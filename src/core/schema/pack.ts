// Converts between the plain values that rules use and their exact packed form.
import { type FieldType, PAGE_BYTES, type Packed, STICK_STEPS, wrapAngle } from "../codec/field-type.ts";
import { EdgetickError } from "../errors.ts";
import { INPUT, type Leniency, RAW_INPUT, STATE, STRICT } from "./leniency.ts";
import { type Quat, packQuat, unit } from "./quat.ts";

export { INPUT, type Leniency, PAYLOAD, RAW_INPUT, STATE, STRICT } from "./leniency.ts";

export type Plain = Record<string, unknown>;

/**
 * A value that does not fit its field.
 * `path` is built as the error propagates, so valid values never pay for a path.
 */
export class InvalidValue extends Error {
  path = "";
}

/** Whether the value is a Map or a Set. Those have no keys of their own, so they would be stored as empty objects. */
export function isCollection(value: object): boolean {
  return value instanceof Map || value instanceof Set;
}

function shown(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.slice(0, 40));
  if (!value || typeof value !== "object") return String(value);
  if (Array.isArray(value)) return "an array";
  return isCollection(value) ? `a ${value.constructor.name}` : "an object";
}

function invalid(value: unknown, expected: string): never {
  throw new InvalidValue(`is ${shown(value)}, not ${expected}`);
}

function checkLength(length: number, type: FieldType): void {
  if (length > type.high) throw new InvalidValue(`has length ${length}, over its limit of ${type.high}`);
}

export function asObject(value: unknown): Plain {
  if (!value || typeof value !== "object" || Array.isArray(value) || isCollection(value)) invalid(value, "an object");
  return value as Plain;
}

function packChild(type: FieldType, value: unknown, leniency: Leniency, key: string | number): Packed {
  try {
    return pack(type, value, leniency);
  } catch (error) {
    if (error instanceof InvalidValue) error.path = (typeof key === "number" ? `[${key}]` : `.${key}`) + error.path;
    throw error;
  }
}

function packNumber(type: FieldType, value: unknown, leniency: Leniency): Packed {
  const { kind, low, high } = type;
  if (typeof value !== "number") invalid(value, "a number");
  if (!Number.isFinite(value)) {
    const unbounded = kind === "float" || kind === "angle";
    if (leniency >= INPUT && (unbounded || Number.isNaN(value))) return type.initial;
    if (Number.isNaN(value) || kind === "angle" || leniency === STRICT) invalid(value, "a finite number");
  }
  if (kind === "float") return value;
  if (kind === "angle") return wrapAngle(Math.round((value % (2 * Math.PI)) / type.step)) + 0;
  const steps = Math.round((value * type.divisor) / type.step);
  if (leniency === STRICT && (steps < low || steps > high || (kind !== "fixed" && steps !== value))) {
    const [min, max] = [low, high].map((limit) => (limit * type.step) / type.divisor);
    invalid(value, `${kind === "fixed" ? "a number" : "an integer"} from ${min} to ${max}`);
  }
  const clamped = steps < low ? low : steps > high ? high : steps;
  // This turns -0 into 0, and has the engine store a small integer as one, which keeps rows compact and alike.
  return (clamped | 0) === clamped ? clamped | 0 : clamped;
}

function finiteAxis(axis: unknown): number {
  if (typeof axis !== "number") invalid(axis, "a number, in { x, y }");
  return Math.max(-1e9, Math.min(1e9, axis || 0));
}

function packStick(value: Plain, leniency: Leniency): Packed {
  let x = finiteAxis(value.x);
  let y = finiteAxis(value.y);
  if (leniency === RAW_INPUT) return [x * STICK_STEPS, y * STICK_STEPS];
  const scale = STICK_STEPS / Math.max(1, Math.sqrt(x * x + y * y));
  x *= scale;
  y *= scale;
  const nearX = Math.round(x);
  const nearY = Math.round(y);
  const fits = nearX * nearX + nearY * nearY <= STICK_STEPS * STICK_STEPS;
  return fits ? [nearX + 0, nearY + 0] : [Math.trunc(x) + 0, Math.trunc(y) + 0];
}

/** It also takes what bytes become in JSON: an array, or an object whose keys count from 0. */
function packBytes(type: FieldType, value: unknown): Packed {
  const isJson = Array.isArray(value) || value?.constructor === Object;
  const bytes = (isJson ? Object.keys(value!).map((_, index) => (value as unknown[])[index]) : value) as number[];
  if (isJson ? bytes.some((byte) => byte !== (byte & 255)) : !(value instanceof Uint8Array))
    invalid(value, "a Uint8Array");
  checkLength(bytes.length, type);
  const pages: number[][] = [];
  for (let index = 0; index < bytes.length; index++) (pages[(index / PAGE_BYTES) | 0] ??= []).push(bytes[index]! | 0);
  return pages;
}

function unpackBytes(pages: readonly number[][]): Uint8Array {
  const bytes = new Uint8Array(pages.reduce((length, page) => length + page.length, 0));
  let index = 0;
  // `set` is ten times as slow for a page that the engine does not know to hold only small integers.
  for (const page of pages) for (const byte of page) bytes[index++] = byte;
  return bytes;
}

/** Rounds, clamps and checks a value. It throws `InvalidValue`. */
export function pack(type: FieldType, value: unknown, leniency: Leniency): Packed {
  if (value === undefined && type.omissible && (leniency !== STATE || type.kind === "optional")) {
    return leniency === STATE ? null : type.initial;
  }
  const item = type.children[0]!;
  switch (type.kind) {
    case "bool":
      return typeof value === "boolean" ? Number(value) : invalid(value, "true or false");
    case "enum": {
      const index = type.names.indexOf(value as string);
      return index < 0 ? invalid(value, `one of ${type.names.join(", ")}`) : index;
    }
    case "string":
      if (typeof value !== "string") invalid(value, "a string");
      if (value.length > type.high) checkLength(Array.from(value).length, type);
      // Replace lone surrogates.
      // They have no UTF-8 form, so a client with a standard decoder would get a different value.
      return value.replace(/\p{Surrogate}/gu, "\uFFFD");
    case "bytes":
      return packBytes(type, value);
    case "stick":
      return packStick(asObject(value), leniency);
    case "quat": {
      const parts = type.names.map((name) => asObject(value)[name] as number);
      if (parts.some((part) => typeof part !== "number")) invalid(value, "four numbers, { x, y, z, w }");
      return packQuat(parts) ?? (leniency >= INPUT ? type.initial : invalid(parts.join(), "a rotation"));
    }
    case "optional":
      return value === null ? null : pack(item, value, leniency);
    case "list": {
      if (!Array.isArray(value)) invalid(value, "an array");
      checkLength(value.length, type);
      const items: Packed[] = [];
      for (let index = 0; index < value.length; index++) items.push(packChild(item, value[index], leniency, index));
      return items;
    }
    case "map": {
      const [keyType, valueType] = item.children as [FieldType, FieldType];
      const entries = Object.entries(asObject(value));
      checkLength(entries.length, type);
      const byKey = new Map(entries.map(([key, entry]) => [pack(keyType, key, leniency) as string, entry]));
      return [...byKey.keys()].sort().map((key) => [key, packChild(valueType, byKey.get(key), leniency, key)]);
    }
    case "struct": {
      const fields = asObject(value);
      if (leniency === STRICT) for (const key in fields) checkKnown(type, key);
      return type.names.map((name, index) => {
        const field = fields[name];
        // A field named "constructor" that was left out must not find the one that every object inherits.
        const isInherited = typeof field === "function" && name in {};
        return packChild(type.children[index]!, isInherited ? undefined : field, leniency, name);
      });
    }
    default:
      return packNumber(type, value, leniency);
  }
}

function checkKnown(type: FieldType, key: string): FieldType {
  const child = type.children[type.names.indexOf(key)];
  if (child) return child;
  throw new InvalidValue(`has no field ${JSON.stringify(key.slice(0, 40))}. It has ${type.names.join(", ") || "none"}`);
}

/** Runs `work`, turning an `InvalidValue` into an error that names the whole path. */
export function naming<Out>(path: string, code: string, work: () => Out): Out {
  try {
    return work();
  } catch (error) {
    if (error instanceof InvalidValue)
      throw new EdgetickError(code, `${path}${error.path} ${error.message}.`, { cause: error });
    throw error;
  }
}

export function packAt(type: FieldType, value: unknown, leniency: Leniency, path: string, code: string): Packed {
  return naming(path, code, () => pack(type, value, leniency));
}

/** Makes a fresh plain value, which shares nothing with any other unless `read`, which makes its parts, does. */
export function unpack(
  type: FieldType,
  packed: Packed,
  read: (type: FieldType, part: Packed) => unknown = unpack,
): unknown {
  if (typeof packed === "number" && type.kind !== "optional") {
    if (type.kind === "bool") return packed !== 0;
    return type.kind === "enum" ? type.names[packed] : (packed * type.step) / type.divisor;
  }
  if (packed === null || type.kind === "string") return packed;
  const item = type.children[0]!;
  if (type.kind === "optional") return read(item, packed);
  const parts = type.kind === "quat" ? unit(packed as Quat) : (packed as readonly Packed[]);
  if (type.kind === "bytes") return unpackBytes(parts as number[][]);
  if (type.kind === "list") return parts.map((part) => read(item, part));
  if (type.kind === "map") {
    // Unlike assignment, `fromEntries` keeps a key named "__proto__".
    const pairs = parts as readonly (readonly [string, Packed])[];
    return Object.fromEntries(pairs.map(([key, value]) => [key, read(item.children[1]!, value)]));
  }
  const fields: Plain = {};
  for (let index = 0; index < parts.length; index++)
    fields[type.names[index]!] = read(type.children[index]!, parts[index]!);
  return fields;
}

function hasFields({ kind }: FieldType): boolean {
  return /struct|stick|quat/.test(kind);
}

/** Writes the named parts of `changes` into `target`, a plain value of this struct, stick or quaternion. */
export function overlay(type: FieldType, target: Plain, changes: unknown, ignored: readonly string[] = []): Plain {
  for (const [key, value] of Object.entries(asObject(changes))) {
    if (ignored.includes(key)) continue;
    const child = checkKnown(type, key);
    const nests = hasFields(child) && value && typeof value === "object";
    // Only a partial object is merged. A whole one is kept as it is, as an assignment would keep it.
    const partial = nests && !isWhole(child, value);
    target[key] = partial ? overlay(child, target[key] as Plain, value) : value;
  }
  return target;
}

function isWhole(type: FieldType, value: unknown): boolean {
  if (!hasFields(type)) return value !== undefined;
  return !!value && type.names.every((name, index) => isWhole(type.children[index]!, (value as Plain)[name]));
}
