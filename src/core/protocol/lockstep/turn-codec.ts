// The body of a lockstep message: a checkpoint to start from, or the records since the last message.
import { BitReader, BitWriter } from "../../codec/bits.ts";
import { readTree, writeTree } from "../../codec/tree.ts";
import type { TableLayout } from "../../schema/layout.ts";
import type { TickRecord } from "../../simulation/state.ts";
import { decodeDelta } from "../decode-delta.ts";
import { emptyBaseline, nextBaseline } from "../delta.ts";
import { encodeDelta } from "../encode-delta.ts";
import { type Teleport, writeEndedTeleports } from "../encode-teleports.ts";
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
  let baseline = emptyBaseline(tables.length);
  // A released client reads one delta straight after another, so their teleports go in the tree, after all that it reads.
  const apart = new BitWriter();
  let hasTeleports = false;
  const setApart = (_: BitWriter, teleports: readonly Teleport[]): void => {
    hasTeleports ||= teleports.length > 0;
    writeEndedTeleports(apart, teleports);
  };
  const deltas = checkpoint.history.map(({ tick, frame }) => {
    const delta = encodeDelta(tables, baseline, tick, frame, frame, hasEdits, setApart);
    baseline = nextBaseline(baseline, tick, frame);
    return delta;
  });
  writeTree(out, [...checkpointToV1(checkpoint), ...(hasTeleports ? [[...apart.finish()]] : [])]);
  out.list(deltas, (delta) => out.append(delta));
  return out.finish();
}

export function decodeTurn(tables: readonly TableLayout[], input: BitReader): Checkpoint | TickRecord[] {
  if (!input.flag()) return input.list(() => readRecord(input));
  const [constants, state, evidence, skipped, apart = []] = readTree(input) as [...CheckpointV1, number[]?];
  const teleports = new BitReader(Uint8Array.from(apart));
  let baseline = emptyBaseline(tables.length);
  const history = input.list(() => {
    input.align();
    baseline = decodeDelta(tables, baseline, input, undefined, teleports);
    return { tick: baseline.tick, frame: baseline.frame };
  });
  return checkpointFromV1([constants, state, evidence, skipped], history);
}

/** Both sides keep whole states this long, so that a desync can be traced to its field. */
export const EVIDENCE_SECONDS = 1.5;
