// Splits the bytes of a segment or a keyframe into rows of storage, and joins them again.
import { concatenate } from "./envelope.ts";

export const SEGMENT_PREFIX = "segment:";
export const KEYFRAME_PREFIX = "keyframe:";
type Prefix = typeof SEGMENT_PREFIX | typeof KEYFRAME_PREFIX;

/** Half of the platform's 2 MB, which local workerd does not enforce. */
const ROW_BYTES = 1_000_000;

/** A match's rows by key: its storage, or a map. */
export interface RowSource {
  get(key: string): Uint8Array | undefined;
}

export function rowKey(number: number, part: number, prefix: Prefix = SEGMENT_PREFIX): string {
  // Keys must sort as their numbers do, and an endless match can outgrow eight digits. "x" sorts after every digit.
  const digits = number < 1e8 ? String(number).padStart(8, "0") : `x${String(number).padStart(16, "0")}`;
  return `${prefix}${digits}:${String(part).padStart(3, "0")}`;
}

/** The number in the key of a segment's or a keyframe's row. */
export function numberOfRow(key: string): number {
  return Number(key.split(":")[1]!.replace("x", ""));
}

/** The number of the newest segment among these keys, or -1. */
export function lastSegmentOf(keys: Iterable<string>): number {
  let last = -1;
  for (const key of keys) if (key.startsWith(SEGMENT_PREFIX)) last = Math.max(last, numberOfRow(key));
  return last;
}

/** The keys of the rows that this many bytes take. */
export function keysOf(prefix: Prefix, number: number, length: number): string[] {
  return Array.from({ length: Math.ceil(length / ROW_BYTES) }, (_, part) => rowKey(number, part, prefix));
}

export function splitIntoRows(prefix: Prefix, number: number, bytes: Uint8Array): [key: string, row: Uint8Array][] {
  // Copies, since storing a view would store the whole buffer behind it.
  return keysOf(prefix, number, bytes.length).map((key, part) => [
    key,
    bytes.slice(part * ROW_BYTES, (part + 1) * ROW_BYTES),
  ]);
}

/** The bytes under that number. They are empty if it has no rows. */
export function joinRows(rows: RowSource, prefix: Prefix, number: number): Uint8Array {
  const parts: Uint8Array[] = [];
  for (let row; (row = rows.get(rowKey(number, parts.length, prefix)));) {
    parts.push(row);
    if (row.length < ROW_BYTES) break;
  }
  return parts.length === 1 ? parts[0]! : concatenate(parts);
}
