// How large a packed value is, on the wire and in memory, worked out without writing it.
import { bitLength, isCountable, zigzag } from "./bits.ts";
import { type FieldType, type Packed, isList } from "./field-type.ts";
import { ID_ORDER } from "./value.ts";

/** What V8 takes for an empty array and for each item, without pointer compression. */
const ARRAY_BYTES = 48;
const ITEM_BYTES = 8;

/** The bits that `BitWriter.unsigned` takes. */
export function unsignedBits(value: number, order = 0): number {
  return 2 * bitLength(value + (1 << order)) - order - 1;
}

/** The bits that `BitWriter.number` takes. */
export function numberBits(value: number): number {
  return 1 + (isCountable(value) ? unsignedBits(zigzag(value), 3) : 64);
}

/** The bits that `BitWriter.text` takes. */
export function textBits(text: string): number {
  let bytes = 0;
  for (const character of text)
    bytes += character.length > 1 ? 4 : character < "\x80" ? 1 : character < "\u0800" ? 2 : 3;
  return unsignedBits(bytes, 3) + 8 * bytes;
}

/** The bits that `writeValue` takes. */
export function valueBits(type: FieldType, value: Packed): number {
  const { kind, children } = type;
  if (kind === "ref") return unsignedBits(value as number, ID_ORDER);
  if (type.counted) return bitLength(type.high - type.low);
  if (kind === "string") return textBits(value as string);
  if (kind === "optional") return value === null ? 1 : 1 + valueBits(children[0]!, value);
  if (typeof value === "number") return numberBits(value);
  const parts = value as readonly Packed[];
  const hasItems = isList(kind);
  let bits = hasItems ? unsignedBits(parts.length) : 0;
  for (let index = 0; index < parts.length; index++) bits += valueBits(children[hasItems ? 0 : index]!, parts[index]!);
  return bits;
}

/** About how much memory a value holds. A list of flags takes 64 times its size on the wire, so queues count this. */
export function heapBytes(value: Packed): number {
  if (typeof value === "string") return 3 * ITEM_BYTES + 2 * value.length;
  if (typeof value !== "object" || value === null) return ITEM_BYTES;
  let bytes = ITEM_BYTES + ARRAY_BYTES;
  for (const item of value) bytes += heapBytes(item);
  return bytes;
}
