// Reads a value from the author's backend, which is often a row straight from a database.
import type { FieldType } from "../codec/field-type.ts";
import { asJson } from "./json.ts";
import { PAYLOAD, type Plain, packAt, unpack } from "./pack.ts";

/** Whether it is data. A promise, a Response or an Error has no keys of its own, and would pass for an empty object. */
export function isRecord(value: unknown): value is Plain {
  return kindOf(value) === "Object";
}

export function kindOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

/**
 * Converts what SQL gives: 0 and 1 are booleans, and a null column is left out, unless its field is optional.
 * An undefined field, as from `row?.level`, is left out too.
 */
export function fromRow(type: FieldType | undefined, value: unknown): unknown {
  if (type?.kind === "optional") return fromRow(type.children[0], value);
  if (type?.kind === "bool") return value === 0 || value === 1 ? value === 1 : value;
  if (type?.kind === "list" && Array.isArray(value)) return value.map((item) => fromRow(type.children[0], item));
  if (!type || !isRecord(value) || type.kind === "bytes") return value;
  const fields = Object.entries(value).flatMap(([name, field]) => {
    const child = type.kind === "map" ? type.children[0]!.children[1] : type.children[type.names.indexOf(name)];
    const isLeftOut = field === undefined || (field === null && child !== undefined && child.kind !== "optional");
    return isLeftOut ? [] : [[name, fromRow(child, field)]];
  });
  return Object.fromEntries(fields);
}

/** The value, rounded and as JSON. Throws `"bad_value"`, which names the field and what it holds. */
export function checkedPayload(type: FieldType, value: unknown, path: string): Plain {
  return asJson(unpack(type, packAt(type, value, PAYLOAD, path, "bad_value"))) as Plain;
}
