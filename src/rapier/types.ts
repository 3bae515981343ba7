// The public types. They import neither of Rapier's packages, so a game needs only the one that it uses.
import type { Table } from "../core/game/definition.ts";
import type { Shape, StateShape, TableField, Value } from "../core/schema/fields.ts";

/** Rapier's types in two or three dimensions. */
export interface SpaceTypes {
  api: unknown;
  vector: unknown;
  torque: unknown;
  world: unknown;
  body: unknown;
  bodyDesc: unknown;
  collider: unknown;
  colliderDesc: unknown;
  joint: unknown;
  jointData: unknown;
  fields: Shape;
}

export interface FieldRanges {
  /** How far from the origin a body may be, along each axis. Default 1,000. */
  readonly extent?: number;
  /** Default 200 a second. */
  readonly maxSpeed?: number;
  /** What positions are rounded to. Velocities are rounded to four times as much. Default 1/1024. */
  readonly step?: number;
}

/** Rapier in two or three dimensions: `space` from `edgetick/rapier/2d` or `edgetick/rapier/3d`. */
export interface Space<T extends SpaceTypes = SpaceTypes> {
  /** Carries types only; it is absent at run time. */
  readonly "~types"?: T;
  readonly dimensions: 2 | 3;
  /** A body's `position`, `rotation`, `velocity` and `angularVelocity`, to spread into a table. */
  fields(ranges?: FieldRanges): T["fields"];
}

export type TableNames<State> = { [K in keyof State]: State[K] extends TableField ? K : never }[keyof State] & string;

export type EntityOf<State, Name> = Name extends keyof State
  ? State[Name] extends TableField<infer Columns, infer Predicted>
    ? ReturnType<Table<Columns, Predicted>["spawn"]>
    : never
  : never;

type FieldName<Entity> = Exclude<keyof Entity, "id" | "owner"> & string;
type OneOrMany<Item> = Item | readonly Item[];

/** How the entities of one table become bodies. The functions run when an entity's body is made. */
export interface BodyDeclaration<T extends SpaceTypes, Entity, Options> {
  /** Default `RigidBodyDesc.dynamic()`. Its place and velocity come from the fields. */
  readonly body?: (rapier: T["api"], entity: Readonly<Entity>, options: Options) => T["bodyDesc"];
  readonly colliders: (
    rapier: T["api"],
    entity: Readonly<Entity>,
    options: Options,
  ) => OneOrMany<T["colliderDesc"] | null>;
  /** The colliders are made again when one of these fields changes. */
  readonly reshapeOn?: readonly FieldName<Entity>[];
  /** By `t.ref()` field: a joint from this body to the body that the field names, for as long as it does. */
  readonly joints?: {
    readonly [Name in FieldName<Entity>]?: (
      rapier: T["api"],
      entity: Readonly<Entity>,
      options: Options,
    ) => T["jointData"];
  };
  /** The bound fields, where they have other names than these. A vector may be one field for each axis. */
  readonly fields?: {
    readonly [Part in "position" | "rotation" | "velocity" | "angularVelocity"]?: OneOrMany<FieldName<Entity>>;
  };
}

export interface RapierDefinition<
  T extends SpaceTypes,
  State extends StateShape,
  Settings extends Shape,
  Bound extends string,
  Part extends string,
> {
  readonly space: Space<T>;
  /** The game's `state`. */
  readonly state: State;
  /** The game's `options`, if the level or a body reads them. */
  readonly options?: Settings;
  /** Default 9.81 down the y axis. */
  readonly gravity?: NoInfer<T["vector"] | ((options: Readonly<Value<Settings>>) => T["vector"])>;
  /** How many of the game's units make a metre, such as 50 for a game in pixels. Default 1. */
  readonly lengthUnit?: number;
  /** More make stacks and joints stiffer. Default 4. */
  readonly solverIterations?: number;
  readonly bodies: {
    readonly [Name in Bound]: Name extends TableNames<State>
      ? NoInfer<BodyDeclaration<T, EntityOf<State, Name>, Readonly<Value<Settings>>>>
      : never;
  };
  /** The colliders that never move, in named parts. Contacts and ray casts give those names. */
  readonly level?: (
    rapier: NoInfer<T["api"]>,
    options: NoInfer<Readonly<Value<Settings>>>,
  ) => { readonly [Name in Part]: NoInfer<OneOrMany<T["colliderDesc"] | null>> };
}

/** A table's entity, or null for a part of the level. */
type Named<State, Name> = Name extends TableNames<State> ? EntityOf<State, Name> : null;

/** Two things that began to touch. If either is a sensor, `point` and `normal` are null and `impulse` is 0. */
export interface Contact<A, B, Vector> {
  readonly a: A;
  readonly b: B;
  readonly point: Vector | null;
  /** From `a` towards `b`. */
  readonly normal: Vector | null;
  /** How hard they pushed each other in that step. */
  readonly impulse: number;
}

/** What a ray hit. `name` is that of a table or a part of the level, or null for a collider of your own. */
export type RayHit<T extends SpaceTypes, State, Name> = {
  readonly distance: number;
  readonly point: T["vector"];
  readonly normal: T["vector"];
  readonly collider: T["collider"];
} & (
  | (Name extends string ? { readonly name: Name; readonly entity: Named<State, Name> } : never)
  | { readonly name: null; readonly entity: null }
);

export interface RayFilter<Name> {
  /** An entity that the ray passes through, such as the one that casts it. */
  readonly exclude?: Identified;
  /** The tables and parts of the level that the ray can hit. Default all. */
  readonly only?: readonly Name[];
  /** Whether it hits sensors. Default false. */
  readonly sensors?: boolean;
}

export interface Identified {
  readonly id: number;
}

/** `ctx.engine` in a game that uses `rapier`. Keep nothing that it gives from one tick to the next. */
export interface RapierEngine<T extends SpaceTypes, State, Bound extends string, Part extends string> {
  /** Rapier's module, for its classes and enums. */
  readonly rapier: T["api"];
  /** Rapier's own world, brought up to date with the tables. */
  readonly world: T["world"];
  /** Moves the bodies on by `dt` seconds, and writes their fields. Call it in the game's `physics`. */
  step(dt: number): void;
  /** Rapier's own body for an entity. */
  body(entity: Identified): T["body"];
  /** The joint that was declared for a field, or null while the field names no body. */
  joint<Entity extends Identified>(entity: Entity, field: FieldName<Entity>): T["joint"] | null;
  /** Pushes during the next step: at the centre of mass, or at a point in the world. */
  applyForce(entity: Identified, force: T["vector"], point?: T["vector"]): void;
  applyTorque(entity: Identified, torque: T["torque"]): void;
  /** Changes the velocity, and its fields, at once. */
  applyImpulse(entity: Identified, impulse: T["vector"], point?: T["vector"]): void;
  /** The pairs that began to touch in the last step. It skips an entity as soon as it despawns. */
  contacts<A extends Bound, B extends Bound | Part>(
    a: A,
    b: B,
  ): Iterable<Contact<EntityOf<State, A>, Named<State, B>, T["vector"]>>;
  /** The pairs that stopped touching in the last step. */
  separations<A extends Bound, B extends Bound | Part>(
    a: A,
    b: B,
  ): Iterable<{ readonly a: EntityOf<State, A>; readonly b: Named<State, B> }>;
  /** Whether an entity touched another, any of a table's, or a part of the level, in the last step. */
  isTouching(entity: Identified, other: Identified | Bound | Part): boolean;
  /** The first thing on a ray. The direction may have any length. */
  castRay<Name extends Bound | Part = Bound | Part>(
    origin: T["vector"],
    direction: T["vector"],
    maxDistance: number,
    filter?: RayFilter<Name>,
  ): RayHit<T, State, Name> | null;
}
