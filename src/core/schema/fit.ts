// Fits a value that was stored under another definition to today's type.
import type { FieldType, Packed } from "../codec/field-type.ts";
import { InvalidValue, type Plain, STATE, pack, unpack } from "./pack.ts";

/** Decides what becomes of a value that no longer fits its field. */
export type MismatchHandler = (path: string, problem: string) => void;

export function isPlain(value: unknown): value is Plain {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Uint8Array);
}

/** A new field may have a name, such as `constructor`, that every object inherits. */
export function ownField(holder: Plain, name: string): unknown {
  return Object.hasOwn(holder, name) ? holder[name] : undefined;
}

/** Fits a plain value to a new type: fields go by name, and a new one gets its default. */
export function migrateValue(type: FieldType, value: unknown, path: string, onMismatch: MismatchHandler): Packed {
  if (value === undefined) return type.initial;
  const item = type.children[0]!;
  const fit = (child: FieldType, part: unknown, place: string): unknown =>
    unpack(child, migrateValue(child, part, place, onMismatch));
  try {
    if (type.kind === "optional") return value === null ? null : migrateValue(item, value, path, onMismatch);
    if (type.kind === "struct" && isPlain(value)) {
      return type.names.map((name, index) =>
        migrateValue(type.children[index]!, ownField(value, name), `${path}.${name}`, onMismatch),
      );
    }
    if (type.kind === "list" && Array.isArray(value)) {
      return pack(
        type,
        value.map((part, index) => fit(item, part, `${path}[${index}]`)),
        STATE,
      );
    }
    if (type.kind === "map" && isPlain(value)) {
      const entries = Object.entries(value).map(([key, part]) => [key, fit(item.children[1]!, part, `${path}.${key}`)]);
      return pack(type, Object.fromEntries(entries), STATE);
    }
    return pack(type, value, STATE);
  } catch (error) {
    if (!(error instanceof InvalidValue)) throw error;
    // The value itself stays out of the reason, which players may be shown: it could be a hidden one.
    onMismatch(path, `its stored value does not fit its new type (${type.kind})`);
    return type.initial;
  }
}

/** A fresh plain value of this type. Whatever no longer fits gets its default. */
export function fitted(type: FieldType, value: unknown): Plain {
  return unpack(
    type,
    migrateValue(type, value, "", () => {}),
  ) as Plain;
}
