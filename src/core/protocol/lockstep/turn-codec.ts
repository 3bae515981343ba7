// The body of a lockstep message: a checkpoint to start from, or the records since the last message.
import { type BitReader, BitWriter } from "../../codec/bits.ts";
import { readTree, writeTree } from "../../codec/tree.ts";
import type { TableLayout } from "../../schema/layout.ts";
import type { Constants, State, TickRecord } from "../../simulation/state.ts";
import type { TickFrame } from "../../world/frame.ts";
import { decodeDelta } from "../decode-delta.ts";
import { emptyBaseline, nextBaseline } from "../delta.ts";
import { encodeDelta } from "../encode-delta.ts";
import { readRecord, writeRecord } from "../record-codec.ts";
import type { GameEffect } from "../replica.ts";

export interface Checkpoint {
  readonly constants: Constants;
  readonly state: State;
  /** The frames that `ctx.rewind` can still reach, ending with the state's own. */
  readonly history: readonly TickFrame[];
  /** For a repair: the first tick whose hash differed, the server's state nearest to it, and the unsent records. */
  readonly evidence: { readonly tick: number; readonly state: State; readonly records: readonly TickRecord[] } | null;
  /** A client gets events by running ticks, so it must be sent those of the ticks that it skips. */
  readonly skipped: readonly GameEffect[];
}

export function encodeRecords(records: readonly TickRecord[]): Uint8Array {
  const out = new BitWriter();
  out.flag(false);
  out.list(records, (record) => writeRecord(out, record));
  return out.finish();
}

export function encodeCheckpoint(
  tables: readonly TableLayout[],
  { constants, state, history, evidence, skipped }: Checkpoint,
): Uint8Array {
  const out = new BitWriter();
  out.flag(true);
  writeTree(out, [constants, { ...state, frame: null }, evidence, skipped]);
  let baseline = emptyBaseline(tables.length);
  out.list(history, ({ tick, frame }) => {
    out.append(encodeDelta(tables, baseline, tick, frame, frame));
    baseline = nextBaseline(baseline, tick, frame);
  });
  return out.finish();
}

export function decodeTurn(tables: readonly TableLayout[], input: BitReader): Checkpoint | TickRecord[] {
  if (!input.flag()) return input.list(() => readRecord(input));
  const [constants, state, evidence, skipped] = readTree(input) as [
    Constants,
    State,
    Checkpoint["evidence"],
    GameEffect[],
  ];
  let baseline = emptyBaseline(tables.length);
  const history = input.list(() => {
    input.align();
    baseline = decodeDelta(tables, baseline, input);
    return { tick: baseline.tick, frame: baseline.frame };
  });
  return { constants, state: { ...state, frame: baseline.frame }, history, evidence, skipped };
}

/** Both sides keep whole states this long, so that a desync can be traced to its field. */
export const EVIDENCE_SECONDS = 1.5;
