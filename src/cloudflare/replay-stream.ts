// Streams a match's replay from its object's storage.
import { concatenate } from "../core/formats/envelope.ts";
import { type ReplayVersion, prepareReplay, replayRangeOf } from "../core/formats/replay-writer.ts";
import { type RowSource, lastSegmentOf } from "../core/formats/rows.ts";
import { lastSegmentRowsOf } from "./match-platform.ts";
import type { ReplayRows } from "./replay-rows.ts";

/** Reading storage never waits, so the work pauses after this much is read and written, to let the isolate's other matches tick. */
const PAUSE_AFTER_BYTES = 64 * 1024;

/** Throws `"cannot_open"` for a damaged row, before any of the replay is sent. */
export async function streamReplay(
  ctx: DurableObjectState,
  stored: ReplayRows,
  version: ReplayVersion,
): Promise<ReadableStream> {
  // A match rewrites its last rows, even after its end, so both passes read this copy.
  const last = lastSegmentRowsOf(ctx);
  const range = replayRangeOf(last, lastSegmentOf(last.keys()));
  const held = stored.hold(range.first);
  let workBytes = 0;
  const rows: RowSource = {
    get(key) {
      const row = last.get(key) ?? held.get(key);
      workBytes += row?.length ?? 0;
      return row;
    },
  };

  /** `madeBytes` is what the last step wrote. */
  async function pauseIfDue(madeBytes: number): Promise<void> {
    workBytes += madeBytes;
    if (workBytes < PAUSE_AFTER_BYTES) return;
    workBytes = 0;
    await scheduler.wait(0);
  }

  /** Takes one step of either pass. The rows are let go if it throws. */
  function stepOf<Yielded, Returned>(steps: Generator<Yielded, Returned>): IteratorResult<Yielded, Returned> {
    try {
      return steps.next();
    } catch (error) {
      held.release();
      throw error;
    }
  }

  const measuring = prepareReplay(rows, range, version);
  let step = stepOf(measuring);
  for (; !step.done; step = stepOf(measuring)) await pauseIfDue(step.value);
  const pieces = step.value;

  return new ReadableStream({
    type: "bytes",
    async pull(controller) {
      const batch: Uint8Array[] = [];
      for (let bytes = 0; bytes < PAUSE_AFTER_BYTES;) {
        const piece = stepOf(pieces);
        if (piece.done) break;
        batch.push(piece.value);
        bytes += piece.value.length;
        await pauseIfDue(piece.value.length);
      }
      // A byte stream takes over the buffer that it is given, so it gets a copy.
      if (batch.length > 0) return controller.enqueue(concatenate(batch));
      held.release();
      controller.close();
      controller.byobRequest?.respond(0);
    },
    cancel: () => held.release(),
  });
}
