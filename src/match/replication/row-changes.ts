// Keeps selections of a table's rows up to date, at a cost that follows what changed and not the table's size.
import { ID, type Row, type Rows } from "../../core/world/frame.ts";

/** Makes a changed copy of some rows, since the old array belongs to a frame that was sent. Changes come in id order. */
export class RowPatcher {
  readonly #before: Rows;
  #copy: Row[] | undefined;
  #place = 0;

  constructor(before: Rows) {
    this.#before = before;
  }

  get rows(): Rows {
    return this.#copy ?? this.#before;
  }

  /** `old` is undefined if it was not among these rows, and `now` if it is not to be. */
  apply(old: Row | undefined, now: Row | undefined): void {
    if (!old && !now) return;
    const rows = (this.#copy ??= this.#before.slice());
    let place = this.#place;
    if (old) while (place < rows.length && rows[place] !== old) place++;
    else while (place < rows.length && rows[place]![ID] < now![ID]) place++;
    if (old && now) rows[place] = now;
    else if (now) rows.splice(place, 0, now);
    else rows.splice(place, 1);
    this.#place = place;
  }
}
