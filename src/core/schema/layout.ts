import { type Access, EVERYONE, type FieldType } from "../codec/field-type.ts";
import { hashText } from "../codec/hash.ts";
import { compileField, need, specOf } from "./compile.ts";
import type { Plain } from "./pack.ts";
import { t } from "./t.ts";

/** A leaf of an entity. Nested objects are flattened, so `pos.x` is coded and interpolated as `x` would be. */
export interface Column {
  readonly parents: readonly string[];
  readonly name: string;
  readonly type: FieldType;
}

export interface TableLayout {
  /** Empty for the first table, whose one row holds the fields of the world itself. */
  readonly name: string;
  readonly type: FieldType;
  readonly columns: readonly Column[];
  readonly predict: "owner" | "all" | null;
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
  readonly kit?: SealedKit;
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

export const ROOM_ACTIONS = ["ready", "team", "start", "lock", "kick"] as const;
export type RoomAction = (typeof ROOM_ACTIONS)[number];
/** Presses travel as the bits of one small integer. */
const MAX_PRESSES = 30;

function leaves(type: FieldType, parents: string[]): Column[] {
  return type.names.flatMap((name, index) => {
    const child = type.children[index]!;
    return child.kind === "struct" ? leaves(child, [...parents, name]) : [{ parents, name, type: child }];
  });
}

export function tableOf(
  name: string,
  type: FieldType,
  predict: TableLayout["predict"] = null,
  access: Access = EVERYONE,
): TableLayout {
  const columns = leaves(type, []);
  return { name, type, columns, predict, access, hasHiddenColumns: columns.some((column) => column.type.access) };
}

export function compileStruct(shape: unknown, path: string, mayHide = false): FieldType {
  const type = compileField(shape ?? {}, path, mayHide);
  need(type.kind === "struct", path, "must be a plain object of fields");
  return type;
}

function compileTable(name: string, field: unknown, path: string): TableLayout {
  const { inner, options, access, default: initial } = specOf(field);
  const { predict, ...unknown } = options ?? {};
  const type = compileStruct(inner, path, true);
  for (const column of type.names)
    need(!["id", "owner", "key"].includes(column), `${path}.${column}`, "is a reserved name");
  need(
    [undefined, "owner", "all"].includes(predict) && Object.keys(unknown).length === 0 && initial === undefined,
    path,
    'takes no default, and no options but { predict: "owner" or "all" }',
  );
  return tableOf(name, type, predict, access);
}

function compileCommand(name: string, shape: unknown, path: string): CommandLayout {
  const { isSealed, payload, kit } = (shape ?? {}) as { isSealed?: unknown; payload: Plain; kit: SealedKit };
  const type = compileStruct(isSealed === true ? payload : shape, path);
  return isSealed === true
    ? { name, type, wire: compileStruct(kit.envelope(payload), path), kit }
    : { name, type, wire: type };
}

export function compileSecret(game: string, shape: unknown): TableLayout {
  return tableOf("secret", compileStruct(shape, `${game}: secret`));
}

type Parts = {
  readonly [Name in "state" | "input" | "options" | "commands" | "events" | "timers"]?: object | undefined;
};

/** Checks every field of a definition. `settings` are whatever else both sides must agree on. */
export function compileLayout(game: string, parts: Parts, settings: unknown): Layout {
  const at = (part: string, name?: string): string => `${game}: ${part}${name ? `.${name}` : ""}`;
  const entries = (part: keyof Parts): [string, unknown][] => Object.entries(parts[part] ?? {});
  const ofKind = (part: keyof Parts, kind: string): [string, unknown][] =>
    entries(part).filter(([, field]) => specOf(field).kind === kind);
  const without = (part: keyof Parts, kind: string): FieldType =>
    compileStruct(Object.fromEntries(entries(part).filter(([, field]) => specOf(field).kind !== kind)), at(part));
  const messages = (part: keyof Parts): Message[] =>
    entries(part).map(([name, shape]) => ({ name, type: compileStruct(shape, at(part, name)) }));

  need(parts.state, at("state"), "is missing");
  const layout = {
    tables: [
      tableOf("", without("state", "table")),
      ...ofKind("state", "table").map(([name, field]) => compileTable(name, field, at("state", name))),
    ],
    options: compileStruct(parts.options, at("options")),
    input: without("input", "press"),
    presses: ofKind("input", "press").map(([name]) => name),
    commands: [
      ...entries("commands").map(([name, shape]) => compileCommand(name, shape, at("commands", name))),
      compileCommand("room", { action: t.enum(ROOM_ACTIONS), value: t.seat() }, ""),
    ],
    events: messages("events"),
    timers: messages("timers"),
  };
  need(layout.presses.length <= MAX_PRESSES, at("input"), `has over ${MAX_PRESSES} presses`);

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
  if (index < 0) need(false, `"${name}"`, `is not one of the game's ${what}: ${names.join(", ") || "it has none"}`);
  return index;
}
