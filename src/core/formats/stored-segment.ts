// A segment and its definition, in format 1. docs/formats.md describes each key.
// These types spell out released bytes, so they refer to no in-memory type and never change.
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
  | "stick"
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

/** The tree that begins a segment. Its chunks of records follow as bytes. */
export interface StoredSegment {
  readonly definition: StoredDefinition;
  readonly constants: ConstantsV1;
  readonly startTick: number;
  readonly start: "setup" | "previous" | "gap" | StateV1;
  readonly state: StateV1;
  readonly failure: { readonly message: string; readonly record: RecordV1 | null } | null;
  readonly result: ResultV1 | null;
}
