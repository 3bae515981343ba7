import type { FieldType, Packed } from "../../codec/field-type.ts";
import { unpack } from "../../schema/pack.ts";

/** Whether its values are numbers, strings, booleans or null, and never objects. */
export function isScalar(type: FieldType): boolean {
  return type.children.length === 0 || (type.kind === "optional" && isScalar(type.children[0]!));
}

/** Whether a scalar is exactly what `packed` unpacks to. */
export function isExactly(type: FieldType, value: unknown, packed: Packed): boolean {
  if (typeof value !== "number" || (type.kind !== "fixed" && type.kind !== "int"))
    return Object.is(value, unpack(type, packed));
  return value === ((packed as number) * type.step) / type.divisor && (value !== 0 || 1 / value > 0);
}
