// Codes any plain data without loss and without a schema, so that a stored match can open under a later definition.
import { type BitReader, BitWriter, malformed } from "./bits.ts";
import { decodeWtf8, writeWtf8 } from "./wtf8.ts";

const NUMBER = 0;
const ARRAY = 1;
const TEXT = 2;
const NULL = 3;
const OBJECT = 4;
const BOOLEAN = 5;
/** From format 2, and only in a game with an engine. */
const BYTES = 6;
/** Far deeper than any schema, and shallow enough that damaged bytes cannot overflow the stack. */
const MAX_DEPTH = 200;

/** A part of a tree that is already encoded, and copies its own bits. */
export type EncodedTree = (out: BitWriter) => void;

export function writeTree(out: BitWriter, value: unknown): void {
  if (typeof value === "number") {
    out.unsigned(NUMBER);
    out.number(value);
  } else if (Array.isArray(value)) {
    out.unsigned(ARRAY);
    out.unsigned(value.length);
    for (const item of value) writeTree(out, item);
  } else if (typeof value === "string") {
    out.unsigned(TEXT);
    writeWtf8(out, value);
  } else if (typeof value === "boolean") {
    out.unsigned(BOOLEAN);
    out.flag(value);
  } else if (typeof value === "function") (value as EncodedTree)(out);
  else if (value instanceof Uint8Array) {
    out.unsigned(BYTES);
    out.unsigned(value.length);
    out.append(value);
  } else if (value) {
    out.unsigned(OBJECT);
    const fields = value as Record<string, unknown>;
    const keys = Object.keys(fields).filter((key) => fields[key] !== undefined);
    out.unsigned(keys.length);
    for (const key of keys) {
      writeWtf8(out, key);
      writeTree(out, fields[key]);
    }
  } else out.unsigned(NULL);
}

export function readTree(input: BitReader, depth = 0): unknown {
  if (depth > MAX_DEPTH) malformed("The data is nested too deeply.");
  switch (input.unsigned()) {
    case NUMBER:
      return input.number();
    case ARRAY:
      return input.list(() => readTree(input, depth + 1));
    case TEXT:
      return input.text(undefined, decodeWtf8);
    case NULL:
      return null;
    case OBJECT:
      return Object.fromEntries(input.list(() => [input.text(undefined, decodeWtf8), readTree(input, depth + 1)]));
    case BOOLEAN:
      return input.flag();
    case BYTES:
      return new Uint8Array(input.take(input.unsigned()));
    default:
      return malformed("The data has an unknown tag.");
  }
}

export function encodeTree(value: unknown): Uint8Array {
  const out = new BitWriter();
  writeTree(out, value);
  return out.finish();
}
