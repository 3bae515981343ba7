// Streams an ended match's replay from its object's storage.
import { concatenate } from "../core/formats/envelope.ts";
import { type ReplayVersion, prepareReplay } from "../core/formats/replay-writer.ts";
import { type RowSource, lastSegmentOf } from "../core/formats/rows.ts";
import { lastSegmentRowsOf } from "./match-platform.ts";

/** Reading storage never waits, so the work pauses after this much is read and written, to let the isolate's other matches tick. */
const PAUSE_AFTER_BYTES = 64 * 1024;

/** Throws `"cannot_open"` for a damaged row, before any of the replay is sent. */
export async function streamReplay(ctx: DurableObjectState, version: ReplayVersion): Promise<ReadableStream> {
  // An ended match still rewrites its last rows, as when someone asks for a rematch, so both passes read this copy.
  const last = lastSegmentRowsOf(ctx);
  let workBytes = 0;
  const rows: RowSource = {
    get(key) {
      const row = last.get(key) ?? ctx.storage.kv.get<Uint8Array>(key);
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

  const measuring = prepareReplay(rows, lastSegmentOf(last.keys()), version);
  let step = measuring.next();
  for (; !step.done; step = measuring.next()) await pauseIfDue(step.value);
  const pieces = step.value;

  return new ReadableStream({
    type: "bytes",
    async pull(controller) {
      const batch: Uint8Array[] = [];
      for (let bytes = 0; bytes < PAUSE_AFTER_BYTES;) {
        const piece = pieces.next();
        if (piece.done) break;
        batch.push(piece.value);
        bytes += piece.value.length;
        await pauseIfDue(piece.value.length);
      }
      // A byte stream takes over the buffer that it is given, so it gets a copy.
      if (batch.length > 0) return controller.enqueue(concatenate(batch));
      controller.close();
      controller.byobRequest?.respond(0);
    },
  });
}
