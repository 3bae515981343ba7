import { OWNER, PAGE_BYTES, STICK_STEPS, TEAM } from "../codec/field-type.ts";
import type { CollectionField, Predict, PressField, Shape, TableField, Value, ValueField } from "./fields.ts";
import { QUAT_STEPS } from "./quat.ts";
import type { Spec } from "./spec.ts";

export class Builder {
  readonly spec: Spec;

  constructor(spec: Spec) {
    this.spec = spec;
  }

  default(value: unknown): Builder {
    return new Builder({ ...this.spec, default: value });
  }

  blend(): Builder {
    return new Builder({ ...this.spec, blend: true });
  }

  held(): Builder {
    return new Builder({ ...this.spec, held: true });
  }

  ownerOnly(): Builder {
    return new Builder({ ...this.spec, access: OWNER });
  }

  teamOnly(): Builder {
    return new Builder({ ...this.spec, access: TEAM });
  }
}

/** One class serves every kind of field; the types that tell them apart exist only at compile time. */
function field(spec: Spec): never {
  return new Builder(spec) as never;
}

type Item = Shape[string];

/** The field types. A field starts as zero clamped into its range, false or empty, unless it has a default. */
export const t = {
  /** An integer. Any safe integers will do as limits. */
  int: (min: number, max: number): ValueField<number> => field({ kind: "int", min, max }),
  /** A number rounded to a multiple of `step` at the end of each tick. The cheapest way to send a position. */
  fixed: (min: number, max: number, step: number): ValueField<number> => field({ kind: "fixed", min, max, step }),
  /** An exact number, at up to eight bytes a change. */
  float: (): ValueField<number> => field({ kind: "float" }),
  /** Radians, wrapped into [-π, π) in 65,536 steps. */
  angle: (): ValueField<number> => field({ kind: "angle" }),
  /** A rotation in 3D, of length 1. It starts as the identity, and is blended the short way round. */
  quat: (): ValueField<{ x: number; y: number; z: number; w: number }> => {
    const x = t.int(-QUAT_STEPS, QUAT_STEPS);
    return field({ kind: "quat", inner: { x, y: x, z: x, w: x.default(QUAT_STEPS) } });
  },
  bool: (): ValueField<boolean> => field({ kind: "bool" }),
  /** One of these strings. It starts as the first. */
  enum: <const Name extends string>(names: readonly Name[]): ValueField<Name> => field({ kind: "enum", names }),
  string: (maxCodePoints: number): ValueField<string> => field({ kind: "string", max: maxCodePoints }),
  /** A `Uint8Array` of up to `max` bytes, which rules may change in place or replace. Only what changed is sent. */
  bytes: (max: number): ValueField<Uint8Array> =>
    field({ kind: "bytes", inner: t.list(t.int(0, 255), PAGE_BYTES), max }),
  /** A seat number. */
  seat: (): ValueField<number> => field({ kind: "seat" }),
  /** An entity's id, or 0 for none. */
  ref: (): ValueField<number> => field({ kind: "ref" }),
  list: <F extends Item>(item: F, max: number): CollectionField<Value<F>[]> =>
    field({ kind: "list", inner: item, max }),
  /** An object with up to `max` string keys, in sorted order. */
  map: <F extends Item>(value: F, max: number): CollectionField<Record<string, Value<F>>> =>
    field({ kind: "map", inner: value, max }),
  /** A value or null. */
  optional: <F extends Item>(value: F): CollectionField<Value<F> | null, false, true> =>
    field({ kind: "optional", inner: value }),
  /** Entities with ids and owners. A client predicts its own with `"owner"`, and every one with `"all"`. */
  table: <
    Columns extends Shape,
    Predicted extends Predict = undefined,
    Owner extends "optional" | undefined = undefined,
  >(
    columns: Columns & { id?: never; owner?: never; key?: never },
    options?: {
      predict?: Predicted;
      /** An entity may have no owner, and is then interpolated. When its owner leaves, it stays. */
      owner?: Owner;
      /** Names a `t.ref()` field. `view()` draws an entity where that carrier is drawn, plus the gap between them. */
      carriedBy?: NoInfer<
        { [Name in keyof Columns]: Value<Columns[Name]> extends number | null ? Name : never }[keyof Columns] & string
      >;
    },
  ): TableField<Columns, NoInfer<Owner extends "optional" ? "optional owner" : Predicted>> =>
    field({ kind: "table", inner: columns, options }),
  /** An input vector, limited to length 1. */
  stick: (): ValueField<{ x: number; y: number }> => {
    const x = t.fixed(-1, 1, 1 / STICK_STEPS);
    return field({ kind: "stick", inner: { x, y: x } });
  },
  /** An input that is true for one tick after each `match.press`. */
  press: (): PressField => field({ kind: "press" }),
};
