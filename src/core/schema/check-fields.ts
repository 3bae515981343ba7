// Finds the faults in a definition's fields. It is apart from compiling them, so that a page need not bundle it.
import { type FieldType, isList } from "../codec/field-type.ts";
import { fail } from "../errors.ts";
import { compileField, specOf } from "./compile.ts";
import { type Parts, entriesOf, sealedParts, splitByKind, tableOf } from "./layout.ts";
import { STRICT, packAt } from "./pack.ts";

/** Far above any real list or text, and low enough that a length cannot exhaust memory alone. */
const MAX_LENGTH = 2 ** 24;
/** Presses travel as the bits of one small integer. */
const MAX_PRESSES = 30;
const NOT_A_COLLECTION = "cannot take .blend(), which is for a list, a map or an optional. Other fields need none";

export function need(holds: unknown, path: string, problem: string): asserts holds {
  if (!holds) fail("bad_definition", `${path} ${problem}.`);
}

/** `mayHide` is true where an entity's owner applies. */
function checkField(field: unknown, path: string, mayHide = false): void {
  const { kind, inner, min = NaN, max = NaN, step = NaN, names = [], access, blend, default: initial } = specOf(field);
  need(mayHide || !access, path, "cannot be hidden: hide a table, or a whole field of one. Rules also have `secret`");
  need(kind !== "table", path, "is a table, which must be at the top level of state");
  need(kind !== "press", path, "is a press, which must be at the top level of input");
  need(!blend || ["list", "map", "optional"].includes(kind), path, NOT_A_COLLECTION);

  if (kind === "int" || kind === "fixed") {
    need(min <= max, path, "needs numbers min <= max");
    need(kind === "int" || (1 / step > 0 && step > 0), path, "needs a step above 0");
    const { low, high } = compileField(field);
    need(kind === "fixed" || (low === min && high === max), path, "needs integer limits");
    need(Number.isSafeInteger(low) && Number.isSafeInteger(high) && low <= high, path, "needs from 1 to 2^53 steps");
  } else if (kind === "enum") {
    need(Array.isArray(names) && names.every((name) => typeof name === "string"), path, "needs a list of strings");
    need(names.length > 0 && new Set(names).size === names.length, path, "needs one or more different values");
  } else if (kind === "optional") checkField(inner, path);
  else if (kind === "string" || isList(kind)) {
    need(Number.isInteger(max) && max >= 0 && max <= MAX_LENGTH, path, `needs a greatest length, up to ${MAX_LENGTH}`);
    if (kind !== "string") checkField(inner, kind === "map" ? `${path}[].value` : `${path}[]`);
  } else if (kind === "struct") {
    const isShape = inner && typeof inner === "object" && !Array.isArray(inner);
    need(isShape, path, "is not a field. Use one of t, as in t.int(0, 9)");
    need(!Object.keys(inner).includes("__proto__"), `${path}.__proto__`, "is a reserved name");
    for (const [name, child] of Object.entries(inner)) checkField(child, `${path}.${name}`, mayHide);
  }
  if (initial !== undefined) packAt(compileField(field), initial, STRICT, `${path}'s default`, "bad_definition");
}

/** Checks a plain object of fields. One that is left out counts as empty. */
function checkShape(shape: unknown, path: string, mayHide = false, mayHold = false): void {
  checkField(shape ?? {}, path, mayHide);
  checkHeld(shape, path, mayHold);
  need(specOf(shape).kind === "struct", path, "must be a plain object of fields");
}

/** Checks and compiles a shape that only the server needs. */
export function compileStruct(shape: unknown, path: string): FieldType {
  checkShape(shape, path);
  return compileField(shape);
}

/** Whether a field is a plain number, as a coordinate must be. */
export function isCoordinate({ kind }: FieldType): boolean {
  return kind === "int" || kind === "fixed" || kind === "float";
}

function checkCarried(shape: unknown, carriedBy: string, path: string): void {
  const { columns, position } = tableOf("", compileField(shape));
  const type = columns.find(({ name, parents }) => name === carriedBy && parents.length === 0)?.type;
  const isRef = (type?.kind === "optional" ? type.children[0] : type)?.kind === "ref";
  need(isRef, path, `needs carriedBy to name one of its t.ref() fields, and "${carriedBy}" is not one`);
  need(
    position.length > 0 && position.every((column) => isCoordinate(column.type) && !column.type.access),
    path,
    "has carriedBy, so it needs a position that is not hidden: numbers named x, y or z, of its own or in an object such as pos",
  );
}

function checkTable(field: unknown, path: string): void {
  const { inner, options, blend, default: initial } = specOf(field);
  const { predict, owner, carriedBy, ...unknown } = options ?? {};
  need(!blend, path, NOT_A_COLLECTION);
  checkShape(inner, path, true);
  checkHeld(field, path);
  for (const column of Object.keys(inner ?? {}))
    need(!["id", "owner", "key"].includes(column), `${path}.${column}`, "is a reserved name");
  need(
    [undefined, "owner", "all"].includes(predict) && Object.keys(unknown).length === 0 && initial === undefined,
    path,
    'takes no default, and no options but { predict: "owner" or "all", owner, carriedBy }',
  );
  need(owner === undefined || owner === "optional", path, 'takes only "optional" as its owner option');
  if (carriedBy !== undefined) checkCarried(inner, carriedBy, path);
}

/** Refuses `.held()` on a field or inside it, unless `mayHold`. That covers the fields of nested objects, but no items. */
function checkHeld(field: unknown, path: string, mayHold = false): void {
  const { kind, inner, held } = specOf(field);
  const problem = "cannot take .held(), which is for a whole field of input that is not a press";
  need(!held || (mayHold && kind !== "press"), path, problem);
  if (kind === "struct" || kind === "table")
    for (const [name, child] of entriesOf(inner as object)) checkHeld(child, `${path}.${name}`, mayHold);
  else if (kind === "list" || kind === "map" || kind === "optional") checkHeld(inner, `${path}[]`);
}

/** Checks every field of a definition. */
export function checkFields(game: string, parts: Parts): void {
  const at = (part: string, name?: string): string => `${game}: ${part}${name ? `.${name}` : ""}`;
  const [tables, worldFields] = splitByKind(parts.state, "table");
  const [presses, heldInputs] = splitByKind(parts.input, "press");

  need(parts.state, at("state"), "is missing");
  checkShape(worldFields, at("state"));
  for (const [name, field] of tables) checkTable(field, at("state", name));
  checkShape(parts.options, at("options"));
  checkShape(heldInputs, at("input"), false, true);
  for (const [name, press] of presses) checkHeld(press, at("input", name));
  for (const [name, shape] of entriesOf(parts.commands)) {
    const sealed = sealedParts(shape);
    checkShape(sealed ? sealed.payload : shape, at("commands", name));
    if (sealed) checkShape(sealed.kit.envelope(sealed.payload), at("commands", name));
  }
  for (const part of ["events", "timers"] as const)
    for (const [name, shape] of entriesOf(parts[part])) checkShape(shape, at(part, name));
  need(presses.length <= MAX_PRESSES, at("input"), `has over ${MAX_PRESSES} presses`);
}
