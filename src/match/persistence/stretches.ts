// Keeps an endless match's replay to its most recent part. The replay is cut into stretches, and the oldest is deleted.
import { diffBulk } from "../../core/formats/state-diff.ts";
import type { StoredStretch } from "../../core/formats/stored-room.ts";
import type { Bulk, Cut } from "../../core/formats/stored-segment.ts";
import type { History } from "../../core/simulation/history.ts";

/** A page holds a whole replay in memory. Past this, a match that is not endless skips to its last frame. */
export const MAX_REPLAY_BYTES = 24_000_000;
export const SEGMENT_RECORD_BYTES = 256 * 1024;
/** A cut costs two rows and a copy of the state. With this many, storage stays within a tenth of its usual size. */
const STRETCHES_A_WINDOW = 12;
const STRETCH_BYTES = MAX_REPLAY_BYTES / STRETCHES_A_WINDOW;

export const FIRST_STRETCH: StoredStretch = {
  firstSegment: 0,
  startTick: 0,
  startMs: 0,
  bytesBefore: 0,
  stateBytes: 0,
};

/** Where a match is now. `replayBytes` is the size of the segments before `segment`. */
interface Position {
  readonly segment: number;
  readonly playMs: number;
  readonly replayBytes: number;
}

export function isStretchOver(stretch: StoredStretch, now: Position, windowMs: number): boolean {
  if (now.playMs - stretch.startMs >= windowMs / STRETCHES_A_WINDOW) return true;
  const hasFinishedRecords = now.segment > stretch.firstSegment + 1;
  return hasFinishedRecords && now.replayBytes - stretch.bytesBefore - stretch.stateBytes >= STRETCH_BYTES;
}

/** The stretches to keep once `next` begins. They leave room for all that it will add, in bytes and in time. */
export function stretchesWith(
  closed: readonly StoredStretch[],
  next: StoredStretch,
  windowMs: number,
): StoredStretch[] {
  // It passes its size by one segment, and is cut during the next.
  const roomBytes = MAX_REPLAY_BYTES - next.stateBytes - STRETCH_BYTES - 2 * (SEGMENT_RECORD_BYTES + next.stateBytes);
  const roomMs = windowMs - windowMs / STRETCHES_A_WINDOW;
  // One turn can cover more than the window, so age alone never takes the last stretch that has records.
  const isKept = ({ bytesBefore, startMs }: StoredStretch, index: number): boolean =>
    next.bytesBefore - bytesBefore <= roomBytes && (next.startMs - startMs < roomMs || index === closed.length - 1);
  const first = closed.findIndex(isKept);
  const kept = [...(first < 0 ? [] : closed.slice(first)), next];
  return kept.map((stretch) => ({ ...stretch, bytesBefore: stretch.bytesBefore - kept[0]!.bytesBefore }));
}

/** A cut at the newest frame. It keeps the frames before, since the next records may rewind into them. */
export function cutAt({ frames, windowTicks }: History): Cut {
  const bulks = windowTicks > 0 ? frames.map(({ frame }) => [[], [], ...frame] as Bulk).reverse() : [];
  return { reason: "endless", earlier: bulks.slice(1).map((bulk, index) => diffBulk(bulks[index]!, bulk, Infinity)!) };
}
