// One table on an interest grid: the rows near each centre, kept up to date from what changed.
import { type RowChange, changesBetween } from "../../core/world/change-set.ts";
import { ID, NO_OWNER, OWNER_CELL, type Row, type Rows, findRow } from "../../core/world/frame.ts";
import { type CellKey, cellsOf } from "./grid-cells.ts";
import type { Centre, Centres } from "./grid-centres.ts";
import type { Locator } from "./grid-locator.ts";
import { RowPatcher } from "./row-patcher.ts";

/** Past this share of a table's rows, patching each view is slower than selecting all rows again. */
const MAX_SHARE_CHANGED = 0.25;
/** Where the index keeps the rows that fill too many cells to list. */
const UNLISTED: CellKey = "unlisted";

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
    for (const row of this.#rows) for (const { slot } of centres.near(row, locator)) bySlot[slot]!.push(row);
    for (const centre of centres.all) if (centre) this.#select(centre, bySlot[centre.slot]!);
  }

  #lookUp(centre: Centre): Rows {
    const isSeen = (row: Row): boolean => centre.sees(row, this.locator);
    if (!centre.cells) return this.#rows.filter(isSeen);
    if (!this.#index) {
      this.#index = new Map();
      for (const row of this.#rows) this.#refile(undefined, row);
    }
    const ids = [...centre.cells, UNLISTED].flatMap((cell) => [...(this.#index!.get(cell) ?? [])]);
    const rowsOf = (some: number[]): Rows => some.sort((a, b) => a - b).map((id) => findRow(this.#rows, id)!);
    return this.locator.hasBounds ? rowsOf([...new Set(ids)]).filter(isSeen) : rowsOf(ids);
  }

  #filedUnder(row: Row): readonly CellKey[] {
    const { locator } = this;
    return locator.hasBounds ? (cellsOf(locator.boxOf(row)) ?? [UNLISTED]) : [locator.keyOf(row)];
  }

  #refile(old: Row | undefined, now: Row | undefined): void {
    const index = this.#index!;
    const id = (old ?? now)![ID];
    for (const cell of old ? this.#filedUnder(old) : [])
      if (index.get(cell)?.delete(id) && index.get(cell)!.size === 0) index.delete(cell);
    for (const cell of now ? this.#filedUnder(now) : []) if (!index.get(cell)?.add(id)) index.set(cell, new Set([id]));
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
      if (old && now && locator.keyOf(old) === locator.keyOf(now)) {
        const near = centres.near(now, locator);
        for (let index = 0; index < near.length; index++) patchers[near[index]!.slot]?.apply(change);
        continue;
      }
      for (const centre of old ? centres.near(old, locator) : [])
        patchers[centre.slot]?.apply(now && centre.sees(now, locator) ? change : { old, now: undefined });
      for (const centre of now ? centres.near(now, locator) : [])
        if (!old || !centre.sees(old, locator)) patchers[centre.slot]?.apply({ old: undefined, now });
      if (this.#index) this.#refile(old, now);
    }
    for (const patcher of patchers) patcher?.commit();
    this.#owned.commit();
  }
}
