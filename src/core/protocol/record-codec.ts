// A tick record as bits, for replays and for lockstep. It needs no schema, so old records stay readable.
import type { BitReader, BitWriter } from "../codec/bits.ts";
import { readTree, writeTree } from "../codec/tree.ts";
import type { TickRecord } from "../simulation/state.ts";

const PARTS = ["inputs", "rewinds", "commands", "roster", "leaves", "start"] as const;

export function writeRecord(out: BitWriter, record: TickRecord): void {
  const present = PARTS.map((name) => {
    const part = record[name];
    return typeof part === "object" ? part.length > 0 : part === true;
  });
  out.signed(record.elapsed - 1);
  if (!out.flag(present.includes(true))) return;
  PARTS.forEach((name, index) => out.flag(present[index]) && writeTree(out, record[name]));
}

export function readRecord(input: BitReader): TickRecord {
  const record: TickRecord = { elapsed: input.signed() + 1 };
  if (input.flag()) for (const name of PARTS) if (input.flag()) Object.assign(record, { [name]: readTree(input) });
  return record;
}
