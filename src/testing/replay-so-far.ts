import { replayFromRows } from "../core/formats/replay-writer.ts";
import type { Checkpoint } from "../match/carry/checkpoint.ts";
import { Journal } from "../match/persistence/journal.ts";
import { readLastSegment } from "../match/persistence/opening.ts";
import type { Write } from "../match/ports.ts";
import type { VirtualObject } from "./virtual-object.ts";

/** The replay up to the newest tick, stored or not. `onPage` is the play that a page has and the anchor lacks. */
export function replaySoFar(object: VirtualObject, onPage: Checkpoint | undefined): Uint8Array<ArrayBuffer> {
  const rows = new Map(object.rows);
  const apply = (write: Write | null | undefined): void => {
    for (const [key, bytes] of write?.put ?? []) rows.set(key, bytes);
    for (const key of write?.delete ?? []) rows.delete(key);
  };
  apply(object.unconfirmedWrite);
  apply(object.match?.inside.journal.preview());
  if (onPage) {
    const journal = new Journal(readLastSegment(rows).written, object.simulation);
    const records = onPage.records.slice(Math.max(0, journal.tick - onPage.afterTick));
    for (const [record, hash] of records) journal.append(record, hash, onPage.state!);
    apply(journal.preview());
  }
  return replayFromRows(rows);
}
