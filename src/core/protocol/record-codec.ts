// A tick record as bits, for replays and for lockstep. It needs no schema, so old records stay readable.
import type { BitReader, BitWriter } from "../codec/bits.ts";
import { readTree, writeTree } from "../codec/tree.ts";
import type { TickRecord } from "../simulation/state.ts";
import { recordFromV1, recordToV1 } from "./v1-conversions.ts";
import type { RecordV1 } from "./v1-types.ts";

/** The lists that version 1 holds, in its order. `start` follows them. */
const LISTS = ["inputs", "rewinds", "commands", "roster", "leaves"] as const;

/** Version 1's last part is only ever `true`. A record with later additions has an object there, which holds them too. */
function lastPartOf({ start, profiles, answers, signals, host, finish }: RecordV1): unknown {
  const hasAdditions = profiles || answers || signals || finish || host !== undefined;
  return hasAdditions ? { start, profiles, answers, signals, host, finish } : start;
}

export function writeRecord(out: BitWriter, tickRecord: TickRecord): void {
  const record = recordToV1(tickRecord);
  const parts = [...LISTS.map((name) => record[name]?.length && record[name]), lastPartOf(record)];
  out.signed(record.elapsed - 1);
  if (out.flag(parts.some(Boolean))) for (const part of parts) if (out.flag(Boolean(part))) writeTree(out, part);
}

export function readRecord(input: BitReader): TickRecord {
  const record: RecordV1 = { elapsed: input.signed() + 1 };
  if (!input.flag()) return recordFromV1(record);
  for (const name of LISTS) if (input.flag()) Object.assign(record, { [name]: readTree(input) });
  const start = input.flag() ? readTree(input) : undefined;
  return recordFromV1({ ...(typeof start === "object" ? start : { start: start as boolean }), ...record });
}
