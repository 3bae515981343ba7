// What a lockstep client starts from, and how protocol 1 spells it. docs/protocol.md describes the message.
import type { Packed } from "../../codec/field-type.ts";
import type { Constants, State, TickRecord } from "../../simulation/state.ts";
import type { TickFrame } from "../../world/frame.ts";
import type { GameEffect } from "../replica.ts";
import { constantsFromV1, constantsToV1, recordFromV1, recordToV1, stateFromV1, stateToV1 } from "../v1-conversions.ts";
import type { ConstantsV1, RecordV1, StateV1 } from "../v1-types.ts";

export interface Checkpoint {
  readonly constants: Constants;
  readonly state: State;
  /** The frames that `ctx.rewind` can still reach, ending with the state's own. */
  readonly history: readonly TickFrame[];
  /** For a repair: the first tick whose hash differed, the server's state nearest to it, and the unsent records. */
  readonly evidence: { readonly tick: number; readonly state: State; readonly records: readonly TickRecord[] } | null;
  /** The events of the ticks that the client skips. It normally gets events by running their ticks. */
  readonly skipped: readonly GameEffect[];
}

interface EventV1 {
  readonly kind: number;
  readonly tick: number;
  readonly origin: number | null;
  readonly value: Packed;
  readonly source?: number | string;
}

/** The tree that begins a checkpoint message. The state's frame is null, since the history follows as deltas. */
export type CheckpointV1 = readonly [
  constants: ConstantsV1,
  state: Omit<StateV1, "frame"> & { readonly frame: null },
  evidence: { readonly tick: number; readonly state: StateV1; readonly records: readonly RecordV1[] } | null,
  skipped: readonly EventV1[],
];

export function checkpointToV1({ constants, state, evidence, skipped }: Checkpoint): CheckpointV1 {
  return [
    constantsToV1(constants),
    { ...stateToV1(state), frame: null },
    evidence && {
      tick: evidence.tick,
      state: stateToV1({ ...evidence.state, engine: undefined }),
      records: evidence.records.map(recordToV1),
    },
    skipped.map(({ kind, tick, origin, value, source }) => ({ kind, tick, origin, value, source })),
  ];
}

export function checkpointFromV1(
  [constants, state, evidence, skipped]: CheckpointV1,
  history: readonly TickFrame[],
): Checkpoint {
  return {
    constants: constantsFromV1(constants),
    state: stateFromV1({ ...state, frame: history.at(-1)!.frame }),
    history,
    evidence: evidence && {
      tick: evidence.tick,
      state: stateFromV1(evidence.state),
      records: evidence.records.map(recordFromV1),
    },
    skipped: skipped.map(({ kind, tick, origin, value, source }) => ({ kind, tick, origin, value, source })),
  };
}
