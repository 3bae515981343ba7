// One table on an interest grid: the rows near each centre, kept up to date from what changed.
import { type RowChange, changesBetween } from "../../core/world/change-set.ts";
import { ID, NO_OWNER, OWNER_CELL, type Row, type Rows, findRow } from "../../core/world/frame.ts";
import type { CellKey, Centre, Centres, Locator } from "./grid-cells.ts";
import { RowPatcher } from "./row-patcher.ts";

/** Past this share of a table's rows, patching each view is slower than selecting all rows again. */
const MAX_SHARE_CHANGED = 0.25;

interface Selection {
  readonly centre: Centre;
  readonly patcher: RowPatcher;
}

function ifOwned(row: Row | undefined): Row | undefined {
  return row?.[OWNER_CELL] === NO_OWNER ? undefined : row;
}

export class GridTable {
  readonly locator: Locator;
  readonly #centres: Centres;
  #rows: Rows = [];
  #owned = new RowPatcher([]);
  /** By the centre's slot. */
  #selections: (Selection | undefined)[] = [];
  /** Whether the selections are being patched, and not made afresh. Only then is an index worth making. */
  #isPatched = false;
  /** The ids in each cell, so that a seat which enters a new one costs only what it sees. */
  #index: Map<CellKey, Set<number>> | null = null;

  constructor(locator: Locator, centres: Centres) {
    this.locator = locator;
    this.#centres = centres;
  }

  /** The rows that any seat owns. */
  get owned(): Rows {
    return this.#owned.rows;
  }

  moveTo(rows: Rows): this {
    if (rows === this.#rows) return this;
    const changes = changesBetween(this.#rows, rows, rows.length * MAX_SHARE_CHANGED);
    this.#rows = rows;
    if (changes) this.#patch(changes);
    else {
      this.#owned = new RowPatcher(rows.filter(ifOwned));
      [this.#selections, this.#index, this.#isPatched] = [[], null, false];
    }
    return this;
  }

  rowsNear(centre: Centre): Rows {
    if (this.#selections[centre.slot]?.centre !== centre) {
      if (this.#isPatched) this.#select(centre, this.#lookUp(centre));
      else this.#selectAll();
      this.#isPatched = true;
    }
    return this.#selections[centre.slot]!.patcher.rows;
  }

  #select(centre: Centre, rows: Rows): void {
    while (this.#selections.length < centre.slot) this.#selections.push(undefined);
    this.#selections[centre.slot] = { centre, patcher: new RowPatcher(rows) };
  }

  /** One pass over the table serves all centres. */
  #selectAll(): void {
    const [centres, { locator }] = [this.#centres, this];
    const bySlot = centres.all.map((): Row[] => []);
    for (const row of this.#rows) for (const { slot } of centres.near(locator.cellOf(row))) bySlot[slot]!.push(row);
    for (const centre of centres.all) if (centre) this.#select(centre, bySlot[centre.slot]!);
  }

  #lookUp({ cells }: Centre): Rows {
    if (!this.#index) {
      this.#index = new Map();
      for (const row of this.#rows) this.#file(row[ID], undefined, this.locator.cellOf(row));
    }
    const ids = [...cells].flatMap((cell) => [...(this.#index!.get(cell) ?? [])]);
    return ids.sort((a, b) => a - b).map((id) => findRow(this.#rows, id)!);
  }

  #file(id: number, from: CellKey | undefined, to: CellKey | undefined): void {
    const index = this.#index!;
    if (from !== undefined && index.get(from)!.delete(id) && index.get(from)!.size === 0) index.delete(from);
    if (to !== undefined && !index.get(to)?.add(id)) index.set(to, new Set([id]));
  }

  #patch(changes: readonly RowChange[]): void {
    const [centres, { locator }] = [this.#centres, this];
    const patchers = centres.all.map((centre, slot) => {
      const selection = this.#selections[slot];
      if (selection && selection.centre !== centre) this.#selections[slot] = undefined;
      return selection?.centre === centre ? selection?.patcher : undefined;
    });
    for (const change of changes) {
      const { old, now } = change;
      if (ifOwned(old) ?? ifOwned(now)) this.#owned.apply({ old: ifOwned(old), now: ifOwned(now) });
      const from = old && locator.cellOf(old);
      const to = now && locator.cellOf(now);
      if (from === to) {
        const near = centres.near(from!);
        for (let index = 0; index < near.length; index++) patchers[near[index]!.slot]?.apply(change);
        continue;
      }
      for (const { slot, cells } of from === undefined ? [] : centres.near(from))
        patchers[slot]?.apply(cells.has(to!) ? change : { old, now: undefined });
      for (const { slot, cells } of to === undefined ? [] : centres.near(to))
        if (!cells.has(from!)) patchers[slot]?.apply({ old: undefined, now });
      if (this.#index) this.#file((old ?? now)![ID], from, to);
    }
    for (const patcher of patchers) patcher?.commit();
    this.#owned.commit();
  }
}
