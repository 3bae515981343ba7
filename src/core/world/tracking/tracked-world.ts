import type { TableLayout } from "../../schema/layout.ts";
import type { Plain } from "../../schema/pack.ts";
import type { Frame, Row, Rows } from "../frame.ts";
import type { LiveWorld } from "../live-world.ts";
import { worldWithTables } from "../table.ts";
import { CheckedTable } from "./checked-table.ts";
import { type ChangeTest, EntityTracker, type FieldVisitor, type Nested } from "./entity-tracker.ts";
import { TrackedSlots } from "./tracked-slots.ts";
import { Tracking } from "./tracking.ts";
import { UndoLog } from "./undo-log.ts";

/** The part of a state that rules change through plain objects. */
export interface Captured {
  readonly frame: Frame;
  readonly secret: Row;
}

/** An object of fields that the rules always have: the world's own, or the secret ones. */
class RootFields {
  readonly #object: Plain;
  readonly #tracker: EntityTracker;
  readonly #nested: Nested = [];
  /** Its one row, as a frame holds it. */
  rows: Rows = [];

  constructor(object: Plain, table: TableLayout, tracking: Tracking, isSecret = false) {
    this.#object = object;
    this.#tracker = new EntityTracker(table, tracking, isSecret);
  }

  load(rows: Rows): void {
    this.rows = rows;
    Object.preventExtensions(this.#tracker.fill(this.#object, rows[0]!, this.#nested));
  }

  capture(): Rows {
    const row = this.#tracker.capture(this.#object, this.rows[0]!, this.#nested);
    return row === this.rows[0] ? this.rows : (this.rows = [row]);
  }

  save(undo: UndoLog): void {
    this.#tracker.save(this.#object, this.#nested, undo);
  }

  findHiddenChanges(tests: ChangeTest[]): void {
    this.#tracker.findHiddenChanges(this.#object, this.rows[0]!, this.#nested, tests);
  }

  visit(visitor: FieldVisitor): void {
    this.#tracker.visit(this.#object, 0, this.#nested, visitor);
  }
}

/** The world of a simulation. Its objects last from tick to tick, and a capture costs only what the rules were handed. */
export class TrackedWorld implements LiveWorld {
  readonly objects: Plain;
  readonly secret: Plain = {};
  readonly slots: readonly TrackedSlots[];
  readonly #tracking = new Tracking();
  readonly #ownFields: RootFields;
  readonly #secretFields: RootFields;

  constructor(tables: readonly TableLayout[], secret: TableLayout, nextId: (table: number) => number) {
    this.slots = tables.map((table) => new TrackedSlots(table, this.#tracking));
    this.objects = worldWithTables(
      this.slots,
      (slots, index) => new CheckedTable(slots, () => nextId(index), this.slots, this.#tracking),
    );
    this.#ownFields = new RootFields(this.objects, tables[0]!, this.#tracking);
    this.#secretFields = new RootFields(this.secret, secret, this.#tracking, true);
  }

  /** The likely mistakes in the rules that were found since the last call, for the author's log. */
  takeWarnings(): string[] {
    return this.#tracking.warnings.splice(0);
  }

  /** The field on which a capture last failed, as a `FieldVisitor` is given it. */
  get failedField(): object | null {
    return this.#tracking.failedField;
  }

  get isExposed(): boolean {
    return this.#tracking.renewsObjects;
  }

  /**
   * Allows for objects that are held outside the rules, as a test holds them. From now on every capture compares
   * all entities and replaces all nested objects, which is also what the first release did.
   */
  expose(): this {
    this.#tracking.comparesAll = this.#tracking.renewsObjects = true;
    return this;
  }

  load({ frame, secret }: Captured): void {
    this.#tracking.undo = null;
    this.slots.forEach((slots, index) => index > 0 && slots.load(frame[index]!));
    this.#ownFields.load(frame[0]!);
    this.#secretFields.load([secret]);
  }

  /** Runs the rules of one tick. */
  runRules(work: () => void): void {
    this.#tracking.areRulesRunning = true;
    try {
      work();
    } finally {
      this.#tracking.areRulesRunning = false;
    }
  }

  /** Rounds what was handed out, and gives the result. The last capture audits everything. It throws `InvalidValue`. */
  capture(isLast = false): Captured {
    const own = this.#ownFields.capture();
    for (const slots of this.slots) slots.audit(isLast);
    const frame = this.slots.map((slots, index) => (index === 0 ? own : slots.capture()));
    return { frame, secret: this.#secretFields.capture()[0]! };
  }

  /** Returns a test of whether the tick has so far changed the secret or a hidden field. Ask it after the capture. */
  watchHidden(): ChangeTest {
    const tests: ChangeTest[] = [];
    this.#secretFields.findHiddenChanges(tests);
    for (const slots of this.slots) slots.findHiddenChanges(tests);
    return () => tests.some((test) => test());
  }

  /** Within `attempt`, visits each field that the command may have written. */
  visitCommandFields(visitor: FieldVisitor): void {
    this.#ownFields.visit(visitor);
    this.#secretFields.visit(visitor);
    for (const slots of this.slots) slots.visitCommandFields(visitor);
  }

  /** Runs a command. If that returns false, all that it did to the world and to `others` is undone. */
  attempt(command: () => boolean, others?: unknown): void {
    const undo = new UndoLog();
    undo.save(others);
    this.#ownFields.save(undo);
    this.#secretFields.save(undo);
    for (const slots of this.slots) slots.beginCommand(undo);
    this.#tracking.undo = undo;
    const isKept = command();
    this.#tracking.undo = null;
    if (!isKept) undo.undo();
  }
}
