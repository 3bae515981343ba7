// The body of a lockstep message: a checkpoint to start from, or the records since the last message.
import { type BitReader, BitWriter } from "../../codec/bits.ts";
import { readTree, writeTree } from "../../codec/tree.ts";
import type { TableLayout } from "../../schema/layout.ts";
import type { TickRecord } from "../../simulation/state.ts";
import { decodeDelta } from "../decode-delta.ts";
import { emptyBaseline, nextBaseline } from "../delta.ts";
import { encodeDelta } from "../encode-delta.ts";
import { readRecord, writeRecord } from "../record-codec.ts";
import { type Checkpoint, type CheckpointV1, checkpointFromV1, checkpointToV1 } from "./checkpoint.ts";

export type { Checkpoint };

export function encodeRecords(records: readonly TickRecord[]): Uint8Array {
  const out = new BitWriter();
  out.flag(false);
  out.list(records, (record) => writeRecord(out, record));
  return out.finish();
}

export function encodeCheckpoint(
  tables: readonly TableLayout[],
  checkpoint: Checkpoint,
  hasEdits: boolean,
): Uint8Array {
  const out = new BitWriter();
  out.flag(true);
  writeTree(out, checkpointToV1(checkpoint));
  let baseline = emptyBaseline(tables.length);
  out.list(checkpoint.history, ({ tick, frame }) => {
    out.append(encodeDelta(tables, baseline, tick, frame, frame, hasEdits));
    baseline = nextBaseline(baseline, tick, frame);
  });
  return out.finish();
}

export function decodeTurn(tables: readonly TableLayout[], input: BitReader): Checkpoint | TickRecord[] {
  if (!input.flag()) return input.list(() => readRecord(input));
  const tree = readTree(input) as CheckpointV1;
  let baseline = emptyBaseline(tables.length);
  const history = input.list(() => {
    input.align();
    baseline = decodeDelta(tables, baseline, input);
    return { tick: baseline.tick, frame: baseline.frame };
  });
  return checkpointFromV1(tree, history);
}

/** Both sides keep whole states this long, so that a desync can be traced to its field. */
export const EVIDENCE_SECONDS = 1.5;
