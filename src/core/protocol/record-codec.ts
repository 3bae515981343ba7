// A tick record as bits, for replays and for lockstep. It needs no schema, so old records stay readable.
import type { BitReader, BitWriter } from "../codec/bits.ts";
import { readTree, writeTree } from "../codec/tree.ts";
import type { TickRecord } from "../simulation/state.ts";
import { recordFromV1, recordToV1 } from "./v1-conversions.ts";
import type { RecordV1 } from "./v1-types.ts";

/** The parts that version 1 holds, in its order. */
const PARTS = ["inputs", "rewinds", "commands", "roster", "leaves", "start"] as const;

export function writeRecord(out: BitWriter, tickRecord: TickRecord): void {
  const record = recordToV1(tickRecord);
  const present = PARTS.map((name) => {
    const part = record[name];
    return typeof part === "object" ? part.length > 0 : part === true;
  });
  out.signed(record.elapsed - 1);
  if (!out.flag(present.includes(true))) return;
  PARTS.forEach((name, index) => out.flag(present[index]) && writeTree(out, record[name]));
}

export function readRecord(input: BitReader): TickRecord {
  const record: RecordV1 = { elapsed: input.signed() + 1 };
  if (input.flag()) for (const name of PARTS) if (input.flag()) Object.assign(record, { [name]: readTree(input) });
  return recordFromV1(record);
}
