// What changed in a table from one frame to the next. The hash, interest, the encoder and the journal all ask here.
import { ID, type Row, type Rows } from "./frame.ts";

/** One entity's row as it was and as it is. A spawn has no `old`, and a despawn no `now`. */
export interface RowChange {
  readonly old: Row | undefined;
  readonly now: Row | undefined;
}

/** Versions are numbers and not references, so that a frame does not keep all those before it alive. */
interface Note {
  readonly version: number;
  /** The version that `changes` lead from. */
  readonly since: number;
  readonly changes: readonly RowChange[];
}

/** Below this many rows, or above this share of them changed, comparing the two arrays is as quick as a note. */
const MIN_NOTED_ROWS = 512;
const MAX_NOTED_SHARE = 0.25;

/** A note is a property of its array. In a WeakMap it would cost a fifth of a tick, mostly in garbage collection. */
const NOTE = /* @__PURE__ */ Symbol();
type Noted = Rows & { [NOTE]?: Note };

let lastVersion = 0;
/** `notedChanges`, from the first note on. A client that takes snapshots never makes one, and so bundles none of this. */
let readNotes: typeof notedChanges | undefined;

export function isWorthNoting(rowCount: number, changeCount: number): boolean {
  return rowCount >= MIN_NOTED_ROWS && changeCount <= rowCount * MAX_NOTED_SHARE;
}

/** Whoever makes `after` from `before` says here what changed, in id order. That spares all others the search. */
export function noteChanges(before: Noted, after: Noted, changes: readonly RowChange[]): void {
  const { version: since } = (before[NOTE] ??= { version: ++lastVersion, since: -1, changes: [] });
  after[NOTE] = { version: ++lastVersion, since, changes };
  readNotes = notedChanges;
}

/** The changes if they are known without a search. */
export function notedChanges(before: Noted, after: Noted): readonly RowChange[] | undefined {
  if (before === after) return [];
  const note = after[NOTE];
  return note && note.since === before[NOTE]?.version ? note.changes : undefined;
}

/** The changes in id order, or null if there are more than `most`. */
export function changesBetween(before: Rows, after: Rows, most = Infinity): readonly RowChange[] | null {
  const noted = before === after ? [] : readNotes?.(before, after);
  if (noted) return noted.length > most ? null : noted;
  const changes: RowChange[] = [];
  for (let from = 0, to = 0; ;) {
    while (from < before.length && to < after.length && before[from] === after[to]) {
      from++;
      to++;
    }
    const oldId = from < before.length ? before[from]![ID] : Infinity;
    const newId = to < after.length ? after[to]![ID] : Infinity;
    if (oldId === Infinity && newId === Infinity) return changes;
    const change = { old: oldId <= newId ? before[from++] : undefined, now: newId <= oldId ? after[to++] : undefined };
    if (changes.push(change) > most) return null;
  }
}
