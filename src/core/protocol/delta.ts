// What the encoder and the decoder of snapshots must agree on.
import { type FieldType, wrapAngle } from "../codec/field-type.ts";
import type { Frame, Row, TickFrame } from "../world/frame.ts";

export * from "./removal-reasons.ts";

/**
 * The last two frames that a connection was sent. It is all the state that the codec has, so
 * connections that were sent the same two frames can be sent the same bytes.
 */
export interface Baseline extends TickFrame {
  readonly older: TickFrame | null;
}

export function emptyBaseline(tableCount: number): Baseline {
  return { tick: 0, frame: Array.from({ length: tableCount }, () => []), older: null };
}

export function nextBaseline({ tick, frame }: Baseline, newTick: number, newFrame: Frame): Baseline {
  return { tick: newTick, frame: newFrame, older: { tick, frame } };
}

/**
 * The ticks that this snapshot covers, divided by those that the last one covered.
 * It varies because sends can be skipped.
 */
export function spanRatio({ tick, older }: Baseline, newTick: number): number {
  return older && tick > older.tick ? (newTick - tick) / (tick - older.tick) : 0;
}

/** The last value plus its last change. */
export function extrapolate(type: FieldType, last: number, older: Row[number], ratio: number): number {
  if (typeof older !== "number" || older === last) return last;
  if (type.kind === "angle") return wrapAngle(last + Math.round(wrapAngle(last - older) * ratio));
  const guess = last + (ratio === 1 ? last - older : Math.round((last - older) * ratio));
  return guess < type.low ? type.low : guess > type.high ? type.high : guess;
}
