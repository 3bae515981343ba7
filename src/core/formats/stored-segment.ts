// A segment and its definition, in formats 1 and 2. docs/formats.md describes each key.
// These types spell out released bytes, so they refer to no in-memory type and never change.
import type { Packed } from "../codec/field-type.ts";
import type { ConstantsV1, RecordV1, ResultV1, StateV1 } from "../protocol/v1-types.ts";

type StoredKind =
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

/** A field's type: enough to unpack its values, and to tell that its limits have changed. */
export type StoredType = readonly [
  kind: StoredKind,
  low: number,
  high: number,
  step: number,
  divisor: number,
  names: readonly string[],
  children: readonly StoredType[],
];
export type NamedType = readonly [name: string, type: StoredType];

export interface StoredDefinition {
  readonly game: string;
  readonly version: number;
  readonly fingerprint: number;
  readonly mode: "realtime" | "lockstep" | "turns";
  readonly tickRate: number;
  readonly tables: readonly NamedType[];
  readonly secret: StoredType;
  readonly options: StoredType;
  readonly timers: readonly NamedType[];
  readonly commands: readonly string[];
}

/** The tree that begins a segment in format 1. Its chunks of records follow as bytes. */
export interface StoredSegment {
  readonly definition: StoredDefinition;
  readonly constants: ConstantsV1;
  readonly startTick: number;
  readonly start: "setup" | "previous" | "gap" | StateV1;
  readonly state: StateV1;
  readonly failure: { readonly message: string; readonly record: RecordV1 | null } | null;
  readonly result: ResultV1 | null;
  /** The release did not write this key, and its reader ignores it. Without it, the records have hash 1. */
  readonly hash?: 2;
  /** From format 2. */
  readonly givenSecret?: Record<string, unknown> | undefined;
  /** From format 2. */
  readonly cut?: Cut | undefined;
}

/** Why a replay that begins here has no earlier part, and what `ctx.rewind` needs of that part. */
export interface Cut {
  readonly reason: "endless" | "forgotten";
  /** The frames of the ticks before, newest first. Each is a patch against the one after it. */
  readonly earlier: readonly Patch[];
}

/** The parts of a state that can be large: its secret, its timers, and then the rows of each table. */
export type Bulk = readonly Packed[];

/** Turns an array or a string into another. Its steps use up the old one's items in order, and drop any that are left. */
export type Patch = readonly PatchStep[];
/** A number keeps that many items, or if it is negative drops them. */
export type PatchStep = number | readonly [insert: 0, items: Packed] | readonly [edit: 1, patch: Patch];

/** The tree that begins a segment in format 2. Its chunks follow, and then the bulk of its state, or a patch that gives it. */
export interface StoredSegmentV2 extends Omit<StoredSegment, "start" | "state" | "hash"> {
  /** `"state"` is for a segment that a deploy has just begun, which starts from the state that it holds. */
  readonly start: StoredSegment["start"] | "state";
  readonly state: Omit<StateV1, "frame" | "secret" | "timers">;
  readonly hash: 1 | 2;
}
