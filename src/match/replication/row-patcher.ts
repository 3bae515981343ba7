// Keeps selections of a table's rows up to date, at a cost that follows what changed and not the table's size.
import { type RowChange, noteChanges } from "../../core/world/change-set.ts";
import { ID, type Row, type Rows } from "../../core/world/frame.ts";

/** Makes a changed copy of some rows, since the old array belongs to a frame that was sent. Changes come in id order. */
export class RowPatcher {
  rows: Rows;
  #copy: Row[] | null = null;
  #changes: RowChange[] = [];
  #place = 0;

  constructor(rows: Rows) {
    this.rows = rows;
  }

  /** `old` is undefined if it was not among these rows, and `now` if it is not to be. */
  apply(change: RowChange): void {
    const { old, now } = change;
    const rows = (this.#copy ??= this.rows.slice());
    let place = this.#place;
    if (old) place = rows.indexOf(old, place);
    else while (place < rows.length && rows[place]![ID] < now![ID]) place++;
    if (old && now) rows[place] = now;
    else if (now) rows.splice(place, 0, now);
    else rows.splice(place, 1);
    this.#place = place;
    this.#changes.push(change);
  }

  /** Ends one frame's changes. The encoder is told of them, and so need not look for them. */
  commit(): void {
    if (!this.#copy) return;
    noteChanges(this.rows, this.#copy, this.#changes);
    this.rows = this.#copy;
    this.#copy = null;
    this.#changes = [];
    this.#place = 0;
  }
}
