import type { Spec } from "./spec.ts";

/** One typed value in a game's definition. Make one with `t`. */
export interface Field<Type = unknown, Hidden extends boolean = boolean, Defaulted extends boolean = boolean> {
  /** Carries types only; it is absent at run time. */
  readonly "~field"?: { type: Type; hidden: Hidden; defaulted: Defaulted };
  /** @internal */
  readonly spec: Spec;
}

export interface ValueField<Type, Hidden extends boolean = false, Defaulted extends boolean = false> extends Field<
  Type,
  Hidden,
  Defaulted
> {
  /** The value that the field starts with. In a command, it also lets the sender leave the field out. */
  default(value: Type): ValueField<Type, Hidden, true>;
  /** Sends the field to the entity's owner alone. */
  ownerOnly(): ValueField<Type, true, Defaulted>;
  /** Sends the field to the owner's team alone. */
  teamOnly(): ValueField<Type, true, Defaulted>;
  /** For an input: it keeps its value while the player is silent or away, as a view angle must. Others go neutral. */
  held(): ValueField<Type, Hidden, Defaulted>;
}

/** A list, a map or an optional. */
export interface CollectionField<
  Type,
  Hidden extends boolean = false,
  Defaulted extends boolean = false,
> extends ValueField<Type, Hidden, Defaulted> {
  /** Has `view()` blend the `fixed`, `float`, `angle` and `quat` values inside it, by index or key. */
  blend(): CollectionField<Type, Hidden, Defaulted>;
  default(value: Type): CollectionField<Type, Hidden, true>;
  ownerOnly(): CollectionField<Type, true, Defaulted>;
  teamOnly(): CollectionField<Type, true, Defaulted>;
  held(): CollectionField<Type, Hidden, Defaulted>;
}

export interface PressField extends Field<boolean, false, false> {
  /** Carries types only; it is absent at run time. */
  readonly "~kind": "press";
}

export type Predict = "owner" | "all" | undefined;

/** How a table is predicted, which decides whether its entities always have an owner. */
type Prediction = Predict | "optional owner";

export interface TableField<Columns extends Shape = Shape, Predicted extends Prediction = Prediction> {
  readonly "~table"?: { columns: Columns; predict: Predicted };
  /** @internal */
  readonly spec: Spec;
  readonly "~kind": "table";
  /** Sends each entity to its owner alone. */
  ownerOnly(): TableField<Columns, Predicted>;
  /** Sends each entity to its owner's team alone. */
  teamOnly(): TableField<Columns, Predicted>;
}

/** A plain object of fields, which may nest. */
export interface Shape {
  readonly [name: string]: AnyField | Shape;
}

type AnyField = PressField | (Field & { default(value: never): unknown });

/** A command that is committed as a hash and revealed later. Make one with `sealed`. */
export interface Sealed<Payload extends Shape = Shape> {
  readonly "~sealed"?: Payload;
  readonly isSealed: true;
}

export type StateShape = { readonly [name: string]: AnyField | Shape | TableField };

type Flatten<T> = { [K in keyof T]: T[K] } & {};
type Traits<F> = F extends AnyField ? NonNullable<F["~field"]> : never;
type KeysWith<S, Trait extends "hidden" | "defaulted"> = {
  [K in keyof S]: S[K] extends AnyField ? (Traits<S[K]>[Trait] extends true ? K : never) : never;
}[keyof S];

export type DeepReadonly<T> = T extends Uint8Array
  ? Readonly<T>
  : T extends object
    ? { readonly [K in keyof T]: DeepReadonly<T[K]> }
    : T;

/** A field or a shape as rules see it. */
export type Value<F> = F extends AnyField ? Traits<F>["type"] : { -readonly [K in keyof F]: Value<F[K]> };

/** A field or a shape as a client sees it: read-only, with hidden fields optional. */
export type Seen<F> = F extends AnyField
  ? DeepReadonly<Traits<F>["type"]>
  : Flatten<
      { readonly [K in Exclude<keyof F, KeysWith<F, "hidden">>]: Seen<F[K]> } & {
        readonly [K in KeysWith<F, "hidden">]?: Seen<F[K]>;
      }
    >;

/** A shape as its sender writes it: fields with a default may be left out. */
export type Given<F> = F extends AnyField
  ? DeepReadonly<Traits<F>["type"]>
  : Flatten<
      { readonly [K in Exclude<keyof F, KeysWith<F, "defaulted">>]: Given<F[K]> } & {
        readonly [K in KeysWith<F, "defaulted">]?: Given<F[K]>;
      }
    >;

/** Any part of a shape. */
export type Some<F> = F extends AnyField ? Traits<F>["type"] : { readonly [K in keyof F]?: Some<F[K]> };

/** The payload argument, which may be left out when nothing in it is required. */
export type PayloadArgument<F> = {} extends Given<F> ? [payload?: Given<F>] : [payload: Given<F>];
