import type { Access, Kind } from "../codec/field-type.ts";

export interface TableOptions {
  readonly predict?: "owner" | "all" | undefined;
  readonly owner?: "optional" | undefined;
  readonly carriedBy?: string | undefined;
}

/** A field as its author wrote it. It is checked when compiled, where its name is known. */
export interface Spec {
  readonly kind: Kind;
  readonly min?: number;
  readonly max?: number;
  readonly step?: number;
  readonly names?: readonly string[];
  /** The item of a list, map or optional, or the fields of a table, a stick or a rotation. */
  readonly inner?: unknown;
  readonly options?: TableOptions | undefined;
  readonly access?: Access;
  readonly blend?: boolean;
  readonly held?: boolean;
  readonly default?: unknown;
}
