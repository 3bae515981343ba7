// The rows of a match's replay in its object's storage, where downloads read them while old ones are being deleted.
import { fail } from "../core/errors.ts";
import { KEYFRAME_PREFIX, type RowSource, SEGMENT_PREFIX, rowKey } from "../core/formats/rows.ts";

/** Time for 24 MB at 40 KB a second. A download that has stalled must not keep an endless match's rows for ever. */
const MAX_HOLD_MS = 600_000;

interface Hold {
  readonly firstSegment: number;
  readonly untilMs: number;
}

export interface HeldRows extends RowSource {
  release(): void;
}

/** Holds are in memory, since a restart ends every download too. */
export class ReplayRows {
  readonly #storage: DurableObjectStorage;
  readonly #holds = new Set<Hold>();

  constructor(storage: DurableObjectStorage) {
    this.#storage = storage;
  }

  /** Keeps the rows from that segment on. If they had to go anyway, reading one throws, so no file is silently short. */
  hold(firstSegment: number): HeldRows {
    const hold = { firstSegment, untilMs: Date.now() + MAX_HOLD_MS };
    this.#holds.add(hold);
    return {
      get: (key) =>
        this.#holds.has(hold)
          ? this.#storage.kv.get<Uint8Array>(key)
          : fail("busy", "Part of the replay was deleted while it was downloading. Ask for it again."),
      release: () => void this.#holds.delete(hold),
    };
  }

  /** Ends every download. */
  revokeHolds(): void {
    this.#holds.clear();
  }

  /** The keys of the rows numbered below that segment which no download holds. The caller deletes them. */
  takeKeysBefore(segment: number): string[] {
    let end = segment;
    for (const hold of this.#holds) {
      if (hold.firstSegment < segment && hold.untilMs <= Date.now()) this.#holds.delete(hold);
      else end = Math.min(end, hold.firstSegment);
    }
    return ([SEGMENT_PREFIX, KEYFRAME_PREFIX] as const).flatMap((prefix) =>
      Array.from(this.#storage.kv.list({ start: prefix, end: rowKey(end, 0, prefix) }), ([key]) => key),
    );
  }
}
