// Codes one packed value in full, with no baseline.
import { type BitReader, type BitWriter, bitLength } from "./bits.ts";
import { type FieldType, type Packed, isList } from "./field-type.ts";

/** Ids and seats are usually far below their limits, so they take a variable length. */
export const ID_ORDER = 6;

export function writeValue(out: BitWriter, type: FieldType, value: Packed): void {
  const { kind, children } = type;
  const parts = value as readonly Packed[];
  if (kind === "ref") out.unsigned(value as number, ID_ORDER);
  else if (type.counted) out.bits((value as number) - type.low, bitLength(type.high - type.low));
  else if (kind === "string") out.text(value as string);
  else if (kind === "optional") {
    if (out.flag(value !== null)) writeValue(out, children[0]!, value);
  } else if (isList(kind)) out.list(parts, (item) => writeValue(out, children[0]!, item));
  else if (typeof value === "number") out.number(value);
  else children.forEach((child, index) => writeValue(out, child, parts[index]!));
}

/** Lengths are checked here. Ranges are not, so a value from a client must be packed again. */
export function readValue(input: BitReader, type: FieldType): Packed {
  const { kind, children } = type;
  if (kind === "ref") return input.unsigned(ID_ORDER);
  if (type.counted) return input.bits(bitLength(type.high - type.low)) + type.low;
  if (kind === "string") return input.text();
  if (kind === "optional") return input.flag() ? readValue(input, children[0]!) : null;
  if (isList(kind)) return input.list(() => readValue(input, children[0]!), type.high);
  if (typeof type.initial === "number") return input.number();
  return children.map((child) => readValue(input, child));
}
