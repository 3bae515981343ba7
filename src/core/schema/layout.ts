import { type Access, EVERYONE, type FieldType, type Kind } from "../codec/field-type.ts";
import { hashText } from "../codec/hash.ts";
import { fail } from "../errors.ts";
import { compileField, specOf } from "./compile.ts";
import type { Sealed } from "./fields.ts";
import type { Plain } from "./pack.ts";
import type { TableOptions } from "./spec.ts";
import { t } from "./t.ts";

/** A leaf of an entity. Nested objects are flattened, so `pos.x` is coded and interpolated as `x` would be. */
export interface Column {
  readonly parents: readonly string[];
  readonly name: string;
  readonly type: FieldType;
}

export interface TableLayout extends TableOptions {
  /** Empty for the first table, whose one row holds the fields of the world itself. */
  readonly name: string;
  readonly type: FieldType;
  readonly columns: readonly Column[];
  /** The `x`, `y` and `z` that `carriedBy` moves: the entity's own or those of its `pos`, and failing that the first. */
  readonly position: readonly Column[];
  readonly access: Access;
  readonly hasHiddenColumns: boolean;
}

export interface Message {
  readonly name: string;
  readonly type: FieldType;
}

/** What `sealed` attaches to a command. It carries the code for sealed commands, so that other games do not bundle it. */
export interface SealedKit {
  /** The shape that crosses the wire for this payload. */
  envelope(payload: unknown): unknown;
}

export interface CommandLayout extends Message {
  /** What crosses the wire. It differs from `type` for a sealed command. */
  readonly wire: FieldType;
  readonly kit: SealedKit | undefined;
}

export interface Layout {
  readonly tables: readonly TableLayout[];
  readonly options: FieldType;
  /** The held inputs, as one struct. */
  readonly input: FieldType;
  readonly presses: readonly string[];
  /** The last is the waiting room's own command. */
  readonly commands: readonly CommandLayout[];
  readonly events: readonly Message[];
  readonly timers: readonly Message[];
  /** A hash of the layout. A client and a server can decode each other's messages only if theirs are equal. */
  readonly fingerprint: number;
}

const ROOM_ACTIONS = ["ready", "team", "start", "lock", "kick"] as const;
export type RoomAction = (typeof ROOM_ACTIONS)[number];

type Entry = [name: string, field: unknown];

/** Whether a field is a coordinate. A jump in one takes the other fields of its object with it. */
export function isAxis(name: string): boolean {
  return /^[xyz]$/.test(name);
}

function leaves(type: FieldType, parents: string[]): Column[] {
  return type.children.flatMap((child, index) => {
    const name = type.names[index]!;
    return child.kind === "struct" ? leaves(child, [...parents, name]) : [{ parents, name, type: child }];
  });
}

export function tableOf(name: string, type: FieldType, options?: TableOptions, access: Access = EVERYONE): TableLayout {
  const columns = leaves(type, []);
  const axes = columns.filter((column) => isAxis(column.name));
  const first = axes.find(({ parents }) => /^$|^pos/.test(parents.join())) ?? axes[0];
  const position = axes.filter(({ parents }) => parents === first!.parents);
  return {
    ...options,
    name,
    type,
    columns,
    position,
    access,
    hasHiddenColumns: columns.some((column) => column.type.access),
  };
}

function compileTable([name, field]: Entry): TableLayout {
  const { inner, options, access } = specOf(field);
  return tableOf(name, compileField(inner), options, access);
}

function compileMessage([name, shape]: Entry): Message {
  return { name, type: compileField(shape) };
}

/** The payload and the kit of a command that `sealed` made. */
export function sealedParts(shape: unknown): { payload: Plain; kit: SealedKit } | undefined {
  return (shape as Partial<Sealed> | null)?.isSealed === true ? (shape as never) : undefined;
}

function compileCommand([name, shape]: Entry): CommandLayout {
  const { payload, kit } = sealedParts(shape) ?? {};
  const type = compileField(kit ? payload : shape);
  return { name, type, wire: kit ? compileField(kit.envelope(payload)) : type, kit };
}

export type Parts = {
  readonly [Name in "state" | "input" | "options" | "commands" | "events" | "timers"]?: object | undefined;
};

export function entriesOf(part: object | undefined): Entry[] {
  return Object.entries(part ?? {});
}

/** Splits `state` or `input` into its fields of one kind, and a shape of the rest. */
export function splitByKind(part: object | undefined, kind: Kind): [ofKind: Entry[], rest: Plain] {
  const isOfKind = ([, field]: Entry): boolean => specOf(field).kind === kind;
  return [entriesOf(part).filter(isOfKind), Object.fromEntries(entriesOf(part).filter((entry) => !isOfKind(entry)))];
}

/** Compiles every field of a definition. `settings` are whatever else both sides must agree on. */
export function compileLayout(parts: Parts, settings: unknown): Layout {
  const [tables, worldFields] = splitByKind(parts.state, "table");
  const [presses, heldInputs] = splitByKind(parts.input, "press");
  const layout = {
    tables: [tableOf("", compileField(worldFields)), ...tables.map(compileTable)],
    options: compileField(parts.options),
    input: compileField(heldInputs),
    presses: presses.map(([name]) => name),
    commands: [
      ...entriesOf(parts.commands).map(compileCommand),
      compileCommand(["room", { action: t.enum(ROOM_ACTIONS), value: t.seat() }]),
    ],
    events: entriesOf(parts.events).map(compileMessage),
    timers: entriesOf(parts.timers).map(compileMessage),
  };

  // The fingerprint names each property that it hashes, so that a new internal one cannot make released pages mismatch.
  const describe = (type: FieldType): unknown[] => [
    [type.kind, type.low, type.high, type.step, type.divisor, type.access, type.names, type.initial],
    type.children.map(describe),
  ];
  const description = [
    settings,
    layout.tables.map((table) => [table.name, table.predict, table.access, describe(table.type)]),
    [describe(layout.options), describe(layout.input), layout.presses],
    layout.commands.slice(0, -1).map((command) => [command.name, describe(command.wire)]),
    [layout.events, layout.timers].map((list) => list.map((message) => [message.name, describe(message.type)])),
  ];
  return { ...layout, fingerprint: hashText(JSON.stringify(description)) };
}

/** The place of a command, event, timer, press or team in its list, or an error that lists the choices. */
export function indexOfName(list: readonly (string | { readonly name: string })[], name: string, what: string): number {
  const names = list.map((entry) => (typeof entry === "string" ? entry : entry.name));
  const index = names.indexOf(name);
  if (index < 0)
    fail("bad_definition", `"${name}" is not one of the game's ${what}: ${names.join(", ") || "it has none"}.`);
  return index;
}
