export type Kind =
  | "int"
  | "fixed"
  | "angle"
  | "seat"
  | "ref"
  | "bool"
  | "enum"
  | "float"
  | "string"
  | "bytes"
  | "stick"
  | "quat"
  | "press"
  | "list"
  | "map"
  | "optional"
  | "struct"
  | "table";

/** Who may see a field or a table. A viewer's access to an entity is on the same scale. */
export const EVERYONE = 0;
export const TEAM = 1;
export const OWNER = 2;
export type Access = typeof EVERYONE | typeof TEAM | typeof OWNER;

/**
 * A value in its exact form: numbers count steps, a struct is an array of its fields, a map is a sorted array of
 * `[key, value]`, and an empty optional is null. Packed values are never changed, so they are shared freely.
 */
export type Packed = number | string | null | readonly Packed[];

/** A compiled field. Every kind has the same properties, which keeps the hot loops monomorphic. */
export interface FieldType {
  readonly kind: Kind;
  /** The range in steps. For a string, bytes, a list or a map, `high` is the greatest length. */
  readonly low: number;
  readonly high: number;
  /** A value is `steps * step / divisor`. Dividing by 10 gives 0.3 where multiplying by 0.1 would not. */
  readonly step: number;
  readonly divisor: number;
  /** Whether it packs to an integer that is small enough for exact differences. */
  readonly counted: boolean;
  /** Whether `view()` blends it, or some part of it. No byte depends on this, so the fingerprint leaves it out. */
  readonly isSmooth: boolean;
  /** An enum's values, or a struct's field names. */
  readonly names: readonly string[];
  /** A struct's fields; a list's or an optional's item; a map's `[key, value]` struct. */
  readonly children: readonly FieldType[];
  readonly initial: Packed;
  /** Whether a sender may leave it out. */
  readonly omissible: boolean;
  readonly access: Access;
}

/** The largest integer that is coded as a difference. Up to here, differences and extrapolations stay exact. */
export const MAX_COUNTED = 2 ** 48;
export const MAX_KEY_CODE_POINTS = 1024;
export const MAX_SEAT_NUMBER = 255;
export const ANGLE_STEPS = 65_536;
/** Thousandths keep the usual stick positions, such as 0.5 and 0.6, exact. */
export const STICK_STEPS = 1000;
/** Bytes pack as a list of pages of this many, so that frames share the pages that did not change. */
export const PAGE_BYTES = 256;

/** Whether its packed values are arrays of one type of item. */
export function isList(kind: Kind): boolean {
  return kind === "list" || kind === "map" || kind === "bytes";
}

/** Brings a count of angle steps into half a turn either way. */
export function wrapAngle(steps: number): number {
  return steps - Math.floor(steps / ANGLE_STEPS + 0.5) * ANGLE_STEPS;
}

/** Deep equality of packed values. */
export function same(a: Packed | undefined, b: Packed | undefined): boolean {
  if (Object.is(a, b)) return true;
  if (!a || !b || typeof a !== "object" || typeof b !== "object" || a.length !== b.length) return false;
  for (let index = 0; index < a.length; index++) if (!same(a[index], b[index])) return false;
  return true;
}
