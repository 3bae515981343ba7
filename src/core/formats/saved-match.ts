// What `save()` gives for a local match: the rows that a server would have stored, and what its players' pages kept.
import { type BitReader, BitWriter, malformed } from "../codec/bits.ts";
import { fail } from "../errors.ts";
import { type Format, bytesOf, readFormat, wrap } from "./envelope.ts";

export interface SavedMatch {
  /** The match's own clock. Every time in its rows is on that clock, which goes on from here. */
  readonly nowMs: number;
  /** By player: the sealed commands that they have yet to reveal, as their client keeps them. */
  readonly unrevealed: ReadonlyMap<string, string>;
  readonly rows: ReadonlyMap<string, Uint8Array>;
}

const SAVE_FORMAT: Format<SavedMatch> = {
  magic: "ETSV",
  version: 2,
  readers: { 2: readSaveV2 },
  noun: "saved match",
  errorCode: "cannot_open",
};

function readSaveV2(input: BitReader): SavedMatch {
  const nowMs = input.number();
  if (!Number.isSafeInteger(nowMs)) malformed("Its time is not a whole number.");
  const unrevealed = new Map(input.list(() => [input.text(), input.text()] as const));
  const lengths = input.list(() => [input.text(), input.unsigned()] as const);
  // Copies, since the caller may use its buffer again.
  return {
    nowMs,
    unrevealed,
    rows: new Map(lengths.map(([key, length]) => [key, new Uint8Array(input.take(length))])),
  };
}

export function encodeSave({ nowMs, unrevealed, rows }: SavedMatch): Uint8Array<ArrayBuffer> {
  const out = new BitWriter();
  out.number(nowMs);
  out.list([...unrevealed], (texts) => texts.forEach((text) => out.text(text)));
  out.list([...rows], ([key, row]) => {
    out.text(key);
    out.unsigned(row.length);
  });
  return wrap(SAVE_FORMAT, out.finish(), ...rows.values());
}

/** Throws `"cannot_open"`. */
export function decodeSave(bytes: Uint8Array | ArrayBuffer): SavedMatch {
  if (typeof bytes?.byteLength !== "number")
    fail("cannot_open", "saved must be the bytes that save() gave, as a Uint8Array or an ArrayBuffer.");
  return readFormat(SAVE_FORMAT, bytesOf(bytes));
}
