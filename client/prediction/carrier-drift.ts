import type { Replica } from "../../src/core/protocol/replica.ts";
import type { TableLayout } from "../../src/core/schema/layout.ts";
import type { Frame } from "../../src/core/world/frame.ts";
import { moveRiders } from "../../src/core/world/riders.ts";

/** Gives a predicted frame, at a fractional tick, in which each rider has the right gap to its carrier. */
export type DriftRemover = (frame: Frame, tick: number) => Frame;

/**
 * A carrier that is not predicted stands still in a prediction. If predicted code moves its rider along even so, the
 * gap between them drifts, and this takes the drift out. Such a rider is known by having been predicted well:
 * `expected` is what was predicted for the newest confirmed tick.
 */
export function createDriftRemover(replica: Replica, tables: readonly TableLayout[], expected: Frame): DriftRemover {
  const { frames, newest } = replica.timeline;
  const ticks = newest.tick - (frames.at(-2)?.tick as number);
  return (frame, tick) =>
    moveRiders(replica, tables, frame, (axis, [rider], [carrier, isPredicted]) => {
      const travel = carrier(axis, newest.frame) - carrier(axis, expected);
      const error = rider(axis, newest.frame) - rider(axis, expected);
      return !isPredicted && tick > newest.tick && Math.abs(error / travel) < 0.5
        ? (travel * (newest.tick - tick)) / ticks
        : 0;
    });
}
