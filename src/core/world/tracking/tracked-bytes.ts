// Tracks a field of bytes against a copy, and packs only the pages that changed.
import { type FieldType, PAGE_BYTES, type Packed } from "../../codec/field-type.ts";
import { unpack } from "../../schema/pack.ts";

export interface TrackedBytes {
  readonly value: Uint8Array;
  readonly packed: readonly Packed[];
  readonly parts: null;
  /** What `value` held when it was handed out. */
  readonly copy: Uint8Array;
}

const WORD_BYTES = Int32Array.BYTES_PER_ELEMENT;

export function trackBytes(type: FieldType, packed: readonly Packed[]): TrackedBytes {
  const value = unpack(type, packed) as Uint8Array;
  return { value, packed, parts: null, copy: value.slice() };
}

/** The path, within a value, of the first bytes that are empty and have no default: `""` for the value itself. */
export function findUnsizedBytes(type: FieldType, packed: Packed): string | null {
  const parts = packed as readonly Packed[];
  if (type.kind === "bytes") return parts.length === 0 && !type.omissible ? "" : null;
  // Anything in a list, a map or an optional was put there by a rule, which chose its length.
  if (type.kind !== "struct") return null;
  for (let index = 0; index < parts.length; index++) {
    const within = findUnsizedBytes(type.children[index]!, parts[index]!);
    if (within !== null) return `.${type.names[index]}${within}`;
  }
  return null;
}

function wordsOf({ buffer, length }: Uint8Array): Int32Array {
  return new Int32Array(buffer, 0, Math.floor(length / WORD_BYTES));
}

/** The numbers of the pages of `now` that `old` lacks or has otherwise. Each array starts its buffer. */
function changedPages(old: Uint8Array, now: Uint8Array): number[] {
  const [oldWords, newWords] = [wordsOf(old), wordsOf(now)];
  const pages: number[] = [];
  for (let start = 0; start < now.length; start += PAGE_BYTES) {
    const end = Math.min(start + PAGE_BYTES, now.length);
    const wordsEnd = end >> 2;
    let word = start >> 2;
    while (word < wordsEnd && oldWords[word] === newWords[word]) word++;
    let byte = word * WORD_BYTES;
    while (byte < end && old[byte] === now[byte]) byte++;
    if (byte < end || end !== Math.min(start + PAGE_BYTES, old.length)) pages.push(start / PAGE_BYTES);
  }
  return pages;
}

/** As `recapture`. The rules keep an array that they changed in place, and one from anywhere else is copied. */
export function recaptureBytes(given: Uint8Array, known: TrackedBytes): TrackedBytes {
  const value = given === known.value ? given : new Uint8Array(given);
  const changed = changedPages(known.copy, value);
  if (changed.length === 0 && value.length === known.copy.length)
    return value === known.value ? known : { ...known, value };
  const packed = known.packed.slice(0, Math.ceil(value.length / PAGE_BYTES));
  for (const page of changed) packed[page] = Array.from(value.subarray(page * PAGE_BYTES, (page + 1) * PAGE_BYTES));
  return { value, packed, parts: null, copy: value.slice() };
}
