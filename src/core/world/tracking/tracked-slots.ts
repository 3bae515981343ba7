import { fail } from "../../errors.ts";
import type { TableLayout } from "../../schema/layout.ts";
import type { Plain } from "../../schema/pack.ts";
import { type RowChange, isWorthNoting, noteChanges } from "../change-set.ts";
import { identityOf } from "../entity.ts";
import { ID, NO_OWNER, OWNER_CELL, type Row, type Rows, pathOf, rowDifference } from "../frame.ts";
import { Slots } from "../slots.ts";
import { CHANGED, type ChangeTest, EntityTracker, type FieldVisitor, type Nested } from "./entity-tracker.ts";
import type { Tracking } from "./tracking.ts";
import type { UndoLog } from "./undo-log.ts";

/** Up to this many despawns are cut out one by one, which moves memory in blocks. */
const FEW_DESPAWNS = 8;
/** A table of up to this many entities is audited whole on each tick, so a write to a kept one is never late. */
const AUDITED_WHOLE = 256;
/** Of a larger one, a tick audits this many. */
const AUDITED_A_TICK = 32;
const NONE_NESTED: Nested = [];

function sorted(places: number[]): number[] {
  for (let index = 1; index < places.length; index++)
    if (places[index - 1]! > places[index]!) return Array.from(Int32Array.from(places).sort());
  return places;
}

/** Takes the items in these places, which are in order, out of `items`. */
function removePlaces(items: unknown[], places: readonly number[]): void {
  if (places.length <= FEW_DESPAWNS) {
    places.forEach((place, removed) => items.splice(place - removed, 1));
    return;
  }
  let kept = Math.min(places[0]!, items.length);
  for (let place = kept, next = 0; place < items.length; place++) {
    if (place === places[next]) next++;
    else items[kept++] = items[place];
  }
  items.length = kept;
}

function checkIdentity(table: TableLayout, entity: Plain, row: Row): void {
  if (entity.id !== row[ID] || (entity.owner ?? NO_OWNER) !== row[OWNER_CELL])
    fail("bad_value", `The id and owner of ${pathOf(table, row[ID])} are read-only. Use give(entity, seat).`);
}

/** Slots that last from tick to tick. They note which entities were handed out, and compare only those. */
export class TrackedSlots extends Slots {
  readonly #tracking: Tracking;
  readonly #tracker: EntityTracker;
  /** The rows of the last frame. */
  #base: Rows = [];
  /** By place, as `entities`. It stays empty for a flat table. */
  #nested: (Nested | undefined)[] = [];
  /** The places to compare at the next capture, and a mark for each. */
  #touched: number[] = [];
  #marks = new Uint8Array(0);
  #nextAudited = 0;
  /** The places that the running command was handed. */
  readonly #commandPlaces: number[] = [];
  /** For each seat, a place before which it owns nothing. */
  #ownsNothingBefore = new Map<number | null, number>();

  constructor(table: TableLayout, tracking: Tracking) {
    super(table);
    this.#tracking = tracking;
    this.#tracker = new EntityTracker(table, tracking);
  }

  override load(rows: Rows): void {
    super.load(rows);
    this.#base = rows;
    this.#nested = [];
    this.#untouch(0);
    this.#ownsNothingBefore.clear();
  }

  override handOut(place: number): Plain | undefined {
    const entity = super.handOut(place);
    if (!entity) return undefined;
    const { undo } = this.#tracking;
    if (undo) this.#save(place, undo);
    if (this.#marks[place] !== 1) this.#touch(place);
    return entity;
  }

  override placeOwnedBy(seat: number | null): number {
    const place = super.placeOwnedBy(seat, this.#ownsNothingBefore.get(seat));
    // Rules may pass anything, and only a seat is worth remembering.
    if ((seat! & 255) === seat) this.#ownsNothingBefore.set(seat, place < 0 ? this.rows.length : place);
    return place;
  }

  override put(place: number, row: Row): void {
    const { undo } = this.#tracking;
    if (undo) this.#saveRow(place, undo);
    if (place < (this.#ownsNothingBefore.get(row[OWNER_CELL]) ?? 0)) this.#ownsNothingBefore.delete(row[OWNER_CELL]);
    super.put(place, row);
  }

  override remove(place: number): void {
    if (this.gone.has(place)) return;
    this.#tracking.undo?.add(() => {
      this.gone.delete(place);
      this.#ownsNothingBefore.clear();
    });
    super.remove(place);
  }

  /**
   * Drops the object in a place, so that an engine can `put` the row itself. It refuses, and returns false, if a rule
   * or a test may be holding that object.
   */
  release(place: number): boolean {
    const isTouched = this.#marks[place] === 1;
    if (this.#tracking.undo || (this.entities[place] && (isTouched || this.#tracking.comparesAll))) return false;
    if (this.entities[place]) this.entities[place] = undefined;
    if (!isTouched) this.#touch(place);
    return true;
  }

  /** Prepares for a command. Entities save themselves as they are handed out, unless any of them may be written to. */
  beginCommand(undo: UndoLog): void {
    const touchedCount = this.#touched.length;
    this.#commandPlaces.length = 0;
    undo.add(() => this.#untouch(touchedCount));
    if (this.#tracking.comparesAll) this.entities.forEach((entity, place) => entity && this.#save(place, undo));
  }

  /** A spawn, a despawn and a new owner all change who can see what, so they count too. */
  findHiddenChanges(tests: ChangeTest[]): void {
    const { table, rows, gone } = this;
    if (!table.access && !table.hasHiddenColumns) return;
    if (!this.isShared || gone.size > 0) return void tests.push(CHANGED);
    for (const place of this.#touched) {
      const entity = this.entities[place];
      if (entity) this.#tracker.findHiddenChanges(entity, rows[place]!, this.#nested[place] ?? NONE_NESTED, tests);
    }
  }

  /** Visits the fields of the entities that the running command was handed, and has not despawned. */
  visitCommandFields(visitor: FieldVisitor): void {
    for (const place of this.#commandPlaces) {
      if (this.gone.has(place)) continue;
      this.#tracker.visit(this.entities[place]!, this.rows[place]![ID], this.#nested[place] ?? NONE_NESTED, visitor);
    }
  }

  /** Compares the next slice of the entities that were not handed out. A changed one was kept from an earlier tick. */
  audit(isWhole: boolean): void {
    const { entities } = this;
    const count = isWhole || entities.length <= AUDITED_WHOLE ? entities.length : AUDITED_A_TICK;
    for (let left = count; left > 0 && !this.#tracking.comparesAll; left--) {
      const place = this.#nextAudited < entities.length ? this.#nextAudited : 0;
      this.#nextAudited = place + 1;
      if (!entities[place] || this.#marks[place] === 1) continue;
      const before = this.rows[place]!;
      if (!this.#captureAt(place)) continue;
      this.#tracking.warnOnce(
        "kept entity",
        `${rowDifference(this.table, before, this.rows[place]!)} had been changed through an entity that was kept from an earlier tick. ` +
          "That fails after a restart, so keep its id and use get(id). This match now compares every entity on each tick.",
      );
      this.#tracking.comparesAll = true;
    }
  }

  override capture(): Rows {
    const { entities, gone } = this;
    if (this.#tracking.comparesAll)
      for (let place = 0; place < entities.length; place++)
        if (entities[place] && this.#marks[place] !== 1) this.#touch(place);
    // In id order, as the first release did: a field may hold another entity, whose rounding would then show.
    const touched = this.#tracker.isFlat ? this.#touched : sorted(this.#touched);
    for (let index = 0; index < touched.length; index++) this.#captureAt(touched[index]!);
    if (!this.isShared || gone.size > 0) this.#commit();
    this.#untouch(0);
    return this.rows;
  }

  protected override make(place: number): Plain {
    const row = this.rows[place]!;
    if (this.#tracker.isFlat) return this.#tracker.fill(identityOf(row), row, NONE_NESTED);
    while (this.#nested.length < place) this.#nested.push(undefined);
    return this.#tracker.fill(identityOf(row), row, (this.#nested[place] = []));
  }

  /** Returns whether the row changed. */
  #captureAt(place: number): boolean {
    if (this.gone.size > 0 && this.gone.has(place)) return false;
    const entity = this.entities[place];
    if (!entity) return false;
    const before = this.rows[place]!;
    const tracker = this.#tracker;
    let row = tracker.isFlat ? tracker.captureFlat(entity, before) : null;
    if (!row) {
      checkIdentity(this.table, entity, before);
      row = tracker.capture(entity, before, this.#nested[place] ?? NONE_NESTED);
    }
    if (row === before) return false;
    super.put(place, row);
    return true;
  }

  /** Makes the rows a frame's, without those that despawned, and publishes what changed. */
  #commit(): void {
    const [base, rows, { gone }] = [this.#base, this.rows, this];
    const changes = isWorthNoting(rows.length, this.#touched.length + gone.size) ? this.#changes() : null;
    if (gone.size > 0) {
      const places = sorted([...gone]);
      if (this.isShared) this.rows = rows.slice();
      for (const items of [this.rows as Row[], this.entities, this.#nested]) removePlaces(items, places);
      for (const [seat, place] of this.#ownsNothingBefore)
        this.#ownsNothingBefore.set(seat, Math.max(0, place - places.length));
      gone.clear();
    }
    if (changes) noteChanges(base, this.rows, changes);
    this.#base = this.rows;
    this.isShared = true;
  }

  #changes(): RowChange[] {
    const [base, { rows, gone }] = [this.#base, this];
    const changes: RowChange[] = [];
    for (const place of gone) if (this.#marks[place] !== 1) this.#touch(place);
    for (const place of sorted(this.#touched)) {
      const old = place < base.length ? base[place] : undefined;
      const now = gone.size > 0 && gone.has(place) ? undefined : rows[place];
      if (old !== now) changes.push({ old, now });
    }
    return changes;
  }

  #touch(place: number): void {
    if (place >= this.#marks.length) {
      const marks = new Uint8Array(2 * this.rows.length);
      marks.set(this.#marks);
      this.#marks = marks;
    }
    this.#marks[place] = 1;
    this.#touched.push(place);
  }

  /** Forgets all but the first `count` places that were touched. */
  #untouch(count: number): void {
    const touched = this.#touched;
    while (touched.length > count) this.#marks[touched.pop()!] = 0;
  }

  #save(place: number, undo: UndoLog): void {
    const entity = this.entities[place]!;
    if (!undo.isFirstSight(entity)) return;
    this.#commandPlaces.push(place);
    const { id, owner } = entity;
    undo.add(() => Object.assign(entity, { id, owner }));
    this.#tracker.save(entity, this.#nested[place] ?? NONE_NESTED, undo);
  }

  #saveRow(place: number, undo: UndoLog): void {
    const { rows, isShared } = this;
    const old = rows[place];
    undo.add(() => {
      if (isShared) [this.rows, this.isShared] = [rows, true];
      else if (old) (rows as Row[])[place] = old;
      else (rows as Row[]).length = place;
      for (const items of [this.entities, this.#nested]) items.length = Math.min(items.length, this.rows.length);
      this.#ownsNothingBefore.clear();
    });
  }
}
