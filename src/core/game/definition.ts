import type {
  DeepReadonly,
  PressField,
  Sealed,
  Seen,
  Shape,
  Some,
  StateShape,
  TableField,
  Value,
} from "../schema/fields.ts";

/** The types that a definition was inferred to have. */
export interface Schema {
  state: StateShape;
  input: Shape;
  options: Shape;
  commands: { readonly [name: string]: Shape | Sealed };
  events: { readonly [name: string]: Shape };
  timers: { readonly [name: string]: Shape };
  team: string;
  profile: Shape;
  calls: { readonly [name: string]: CallShape };
  signals: { readonly [name: string]: Shape };
  engine: unknown;
}

/** A call from the rules to the backend. */
export interface CallShape {
  readonly send?: Shape;
  /** With this, the rules get the backend's answer, or null once the deadline has passed. */
  readonly answer?: Shape;
  /** How long the rules wait for the answer. Default 30. */
  readonly deadlineSeconds?: number;
}

/** A game or its rules. The helper types take either, as in `World<typeof game>`. */
export interface Definition<S extends Schema = Schema> {
  /** Carries types only; it is absent at run time. */
  readonly "~schema"?: S;
}

export type Part<G extends Definition, Name extends keyof Schema> = NonNullable<G["~schema"]>[Name];

export interface ReadonlyTable<Row> extends Iterable<Row> {
  readonly size: number;
  get(id: number): Row | undefined;
  /** The first entity that the seat owns. */
  of(seat: number | null): Row | undefined;
}

type Owner<Predicted> = Predicted extends "owner" ? number : number | null;
type Identity<Predicted> = { readonly id: number; readonly owner: Owner<Predicted> };
type SpawnArguments<Columns, Predicted> = Predicted extends "owner"
  ? [values: Some<Columns>, options: { owner: number }]
  : [values?: Some<Columns>, options?: { owner?: number | null }];

/** Entities of one kind, iterated in id order. */
export interface Table<Columns, Predicted> extends ReadonlyTable<Value<Columns> & Identity<Predicted>> {
  spawn(...args: SpawnArguments<Columns, Predicted>): Value<Columns> & Identity<Predicted>;
  /** Safe while iterating, and for an entity that is already gone. */
  despawn(entity: { readonly id: number }): void;
  give(entity: { readonly id: number }, seat: Owner<Predicted>): void;
  /** Cuts this tick's change to the entity: nobody draws it on the way, however short the way is. */
  teleport(entity: { readonly id: number }): void;
}

type State<G extends Definition> = Part<G, "state">;

export type TableName<G extends Definition> = {
  [K in keyof State<G>]: State<G>[K] extends TableField ? K : never;
}[keyof State<G>] &
  string;

type Columns<F> = F extends TableField ? NonNullable<F["~table"]>["columns"] : never;
type Predicted<F> = F extends TableField ? NonNullable<F["~table"]>["predict"] : never;
type Globals<G extends Definition> = Omit<State<G>, TableName<G>>;

/** The state that rules change. */
export type World<G extends Definition> = Value<Globals<G>> & {
  readonly [K in TableName<G>]: Table<Columns<State<G>[K]>, Predicted<State<G>[K]>>;
};

/** One entity of a table, as rules see it. */
export type Entity<G extends Definition, Name extends TableName<G>> = Value<Columns<State<G>[Name]>> &
  Identity<Predicted<State<G>[Name]>>;

/** The whole state, read-only: what `ctx.rewind` and a bot get. */
export type ReadonlyWorld<G extends Definition> = Readonly<Value<Globals<G>>> & {
  readonly [K in TableName<G>]: ReadonlyTable<Readonly<Entity<G, K>>>;
};

/** The whole state as plain data, with each table as an array of entities. */
export type PlainWorld<G extends Definition> = Value<Globals<G>> & { [K in TableName<G>]: Entity<G, K>[] };

export type SeenEntity<G extends Definition, Name extends TableName<G>> = Seen<Columns<State<G>[Name]>> &
  Identity<Predicted<State<G>[Name]>>;

/** The world as the server last sent it to one client, with no prediction. */
export type ConfirmedWorld<G extends Definition> = Seen<Globals<G>> & {
  readonly [K in TableName<G>]: ReadonlyTable<SeenEntity<G, K>>;
};

/** One entity to draw. Its `key` stays the same when a predicted spawn is confirmed. */
export type ViewEntity<G extends Definition, Name extends TableName<G>> = SeenEntity<G, Name> & {
  readonly key: number;
};

/** The world to draw. */
export type View<G extends Definition> = Seen<Globals<G>> & {
  readonly [K in TableName<G>]: ReadonlyTable<ViewEntity<G, K>>;
};

export type Input<G extends Definition> = Value<Part<G, "input">>;
export type Options<G extends Definition> = Readonly<Value<Part<G, "options">>>;
export type Team<G extends Definition> = Part<G, "team">;

export type PressName<G extends Definition> = {
  [K in keyof Part<G, "input">]: Part<G, "input">[K] extends PressField ? K : never;
}[keyof Part<G, "input">] &
  string;

export type HeldInput<G extends Definition> = Some<Omit<Part<G, "input">, PressName<G>>>;
export type GivenOptions<G extends Definition> = DeepReadonly<Some<Part<G, "options">>>;

export type EventName<G extends Definition> = keyof Part<G, "events"> & string;
export type TimerName<G extends Definition> = keyof Part<G, "timers"> & string;
export type CommandName<G extends Definition> = keyof Part<G, "commands"> & string;

export type SealedName<G extends Definition> = {
  [K in CommandName<G>]: Part<G, "commands">[K] extends Sealed ? K : never;
}[CommandName<G>];

export type CommandShape<G extends Definition, Name extends CommandName<G>> =
  Part<G, "commands">[Name] extends Sealed<infer Payload> ? Payload : Part<G, "commands">[Name];

export type Profile<G extends Definition> = Readonly<Value<Part<G, "profile">>>;
export type CallName<G extends Definition> = keyof Part<G, "calls"> & string;
export type SignalName<G extends Definition> = keyof Part<G, "signals"> & string;

export type SendShape<G extends Definition, Name extends CallName<G>> = Part<G, "calls">[Name] extends {
  readonly send: infer Sent;
}
  ? Sent
  : {};

export type AnswerShape<G extends Definition, Name extends CallName<G>> = Part<G, "calls">[Name] extends {
  readonly answer: infer Answer;
}
  ? Answer
  : never;

export type AnsweredName<G extends Definition> = {
  [Name in CallName<G>]: Part<G, "calls">[Name] extends { readonly answer: object } ? Name : never;
}[CallName<G>];
