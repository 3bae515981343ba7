// Makes an entity's object from its row, and captures the row again, reusing whatever did not change.
import { type FieldType, type Packed, same } from "../../codec/field-type.ts";
import type { TableLayout } from "../../schema/layout.ts";
import { InvalidValue, type Plain, STATE, pack, unpack } from "../../schema/pack.ts";
import { captureRow } from "../entity.ts";
import { FIRST_CELL, ID, type MutableRow, NO_OWNER, OWNER_CELL, type Row, pathOf } from "../frame.ts";
import { LargeField, isLarge } from "./large-field.ts";
import { isExactly, isScalar } from "./scalar.ts";
import { findUnsizedBytes } from "./tracked-bytes.ts";
import { type Tracked, recapture, track } from "./tracked-value.ts";
import type { Tracking } from "./tracking.ts";
import type { UndoLog } from "./undo-log.ts";

/** What is known of each of an entity's fields that holds an object, in the order of those fields. */
export type Nested = (Tracked | LargeField)[];

/** Looks at one field that a command may have written. `field` stands for that field in every entity of its table. */
export type FieldVisitor = (field: object, type: FieldType, value: () => unknown, path: () => string) => void;

/** Says, after the tick's capture, whether something changed. */
export type ChangeTest = () => boolean;
export const CHANGED: ChangeTest = () => true;

interface Field {
  readonly name: string;
  readonly type: FieldType;
  /** Its first cell in a row. A nested object has one cell for each of its own fields. */
  readonly cell: number;
  /** Its place in `Nested`, or -1 for a scalar. */
  readonly nested: number;
  /** Whether it, or a field inside it, is hidden from somebody. */
  readonly isHidden: boolean;
}

function hasHidden(type: FieldType): boolean {
  return type.access > 0 || (type.kind === "struct" && type.children.some(hasHidden));
}

function cellCount(type: FieldType): number {
  return type.kind === "struct" ? type.children.reduce((count, child) => count + cellCount(child), 0) : 1;
}

function gather(type: FieldType, row: Row, first: number): Packed {
  if (type.kind !== "struct") return row[first] as Packed;
  let cell = first;
  return type.children.map((child) => gather(child, row, (cell += cellCount(child)) - cellCount(child)));
}

/** Writes a field's cells into `row`, or into a copy of it if it is `before`. Gives the row that was written. */
function scatter(type: FieldType, packed: Packed, row: Row, before: Row, first: number): Row {
  if (type.kind !== "struct") {
    if (same(packed, before[first])) return row;
    const written = (row === before ? before.slice() : row) as MutableRow;
    written[first] = packed;
    return written;
  }
  let [written, cell] = [row, first];
  type.children.forEach((child, index) => {
    written = scatter(child, (packed as readonly Packed[])[index]!, written, before, cell);
    cell += cellCount(child);
  });
  return written;
}

function packIfValid(type: FieldType, value: unknown): Packed | undefined {
  try {
    return pack(type, value, STATE);
  } catch {
    return undefined;
  }
}

/** One serves all the entities of a table. The world's own fields and the secret ones are each tracked as one entity. */
export class EntityTracker {
  /** Whether every field is a scalar. Such an entity needs no `Nested`. */
  readonly isFlat: boolean;
  readonly #table: TableLayout;
  readonly #tracking: Tracking;
  readonly #fields: readonly Field[];
  /** A flat entity's properties and their types, by cell. */
  readonly #keys: readonly string[];
  readonly #types: readonly FieldType[];

  constructor(table: TableLayout, tracking: Tracking, isSecret = false) {
    const { names, children } = table.type;
    let [cell, nested] = [FIRST_CELL, 0];
    this.#table = table;
    this.#tracking = tracking;
    this.#fields = children.map((type, index) => {
      const isHidden = isSecret || table.access > 0 || hasHidden(type);
      const field = { name: names[index]!, type, cell, nested: isScalar(type) ? -1 : nested++, isHidden };
      cell += cellCount(type);
      return field;
    });
    this.isFlat = nested === 0;
    this.#keys = ["id", "owner", ...names];
    this.#types = [table.type, table.type, ...children];
  }

  /** Sets every field of `object` from a row. */
  fill(object: Plain, row: Row, known: Nested): Plain {
    for (const field of this.#fields) {
      const { name, type, cell, nested } = field;
      if (nested < 0) {
        object[name] = unpack(type, row[cell] as Packed);
        continue;
      }
      const packed = gather(type, row, cell);
      const large = known[nested] instanceof LargeField ? known[nested] : this.#watchIfLarge(object, field, packed);
      if (large) known[nested] = large.load(packed);
      else object[name] = (known[nested] = track(type, packed)).value;
    }
    return object;
  }

  /**
   * As `capture`, for a flat entity, and several times as quick. Null if the object is not as it was made,
   * or a value is invalid: `capture` then sorts it out.
   */
  captureFlat(object: Plain, before: Row): Row | null {
    const keys = this.#keys;
    const types = this.#types;
    let row = before as MutableRow;
    let cell = 0;
    // A `for…in` loop reads an object of any shape with no lookup by name.
    for (const key in object) {
      const value = object[key];
      if (key !== keys[cell]) return null;
      if (cell < FIRST_CELL) {
        if (cell === ID ? value !== before[ID] : (value ?? NO_OWNER) !== before[OWNER_CELL]) return null;
      } else if (!isExactly(types[cell]!, value, before[cell] as Packed)) {
        const type = types[cell]!;
        const packed = packIfValid(type, value);
        if (packed === undefined) return null;
        if (!isExactly(type, value, packed)) object[key] = unpack(type, packed);
        if (!Object.is(packed, before[cell]))
          (row = row === before ? (before.slice() as MutableRow) : row)[cell] = packed;
      }
      cell++;
    }
    return cell === keys.length ? row : null;
  }

  /**
   * Packs an object's fields into a row, and gives the object the rounded values.
   * It returns `before` itself if nothing changed, and throws `InvalidValue` with the path.
   */
  capture(object: Plain, before: Row, known: Nested): Row {
    let row = before;
    let field: Field | null = null;
    try {
      for (field of this.#fields) {
        const { name, type, cell, nested } = field;
        if (nested >= 0) {
          const packed = this.#captureNested(object, field, known);
          if (packed !== undefined) row = scatter(type, packed, row, before, cell);
        } else if (!isExactly(type, object[name], before[cell] as Packed)) {
          const packed = pack(type, object[name], STATE);
          object[name] = unpack(type, packed);
          row = scatter(type, packed, row, before, cell);
        }
      }
    } catch (error) {
      this.#tracking.failedField = field;
      // `captureRow` is slower, and throws the same fault with its path.
      if (error instanceof InvalidValue) captureRow(this.#table, object, before);
      throw error;
    }
    return row;
  }

  /** Saves an object's fields. A large one saves itself, if it is asked for. */
  save(object: Plain, known: Nested, undo: UndoLog): void {
    const saved = this.#fields.filter(({ nested }) => nested < 0 || !(known[nested] instanceof LargeField));
    const values = saved.map(({ name }) => object[name]);
    undo.add(() => saved.forEach(({ name }, index) => (object[name] = values[index])));
    for (const value of values) undo.save(value);
  }

  /** Visits the fields of an object that the running command was handed, but for large ones that it did not ask for. */
  visit(object: Plain, id: number, known: Nested, visitor: FieldVisitor): void {
    for (const field of this.#fields) {
      const { name, type, nested } = field;
      const tracked = known[nested];
      if (tracked instanceof LargeField && !tracked.isTouchedByCommand) continue;
      visitor(
        field,
        type,
        () => object[name],
        () => pathOf(this.#table, id, { parents: [], name, type }),
      );
    }
  }

  /** Adds a test for each hidden field that may differ from `row`. It changes nothing, so it can run in mid-tick. */
  findHiddenChanges(object: Plain, row: Row, known: Nested, tests: ChangeTest[]): void {
    for (const { name, type, cell, nested, isHidden } of this.#fields) {
      if (!isHidden) continue;
      const large = known[nested];
      const test =
        large instanceof LargeField
          ? large.watch()
          : !same(packIfValid(type, object[name]), gather(type, row, cell)) && CHANGED;
      if (test) tests.push(test);
    }
  }

  /** Undefined if the field is known not to have changed. */
  #captureNested(object: Plain, field: Field, known: Nested): Packed | undefined {
    const { name, type, nested } = field;
    const old = known[nested]!;
    if (old instanceof LargeField) return old.capture();
    let now = recapture(type, object[name], old);
    if (this.#tracking.renewsObjects) now = track(type, now.packed);
    if (now === old) return undefined;
    const large = this.#watchIfLarge(object, field, now.packed);
    if (large) known[nested] = large.load(now.packed, now);
    else object[name] = (known[nested] = now).value;
    return now.packed;
  }

  #watchIfLarge(object: Plain, { name, type }: Field, packed: Packed): LargeField | null {
    if (!isLarge(packed) && findUnsizedBytes(type, packed) === null) return null;
    return new LargeField(object, name, pathOf(this.#table, 0, { parents: [], name, type }), type, this.#tracking);
  }
}
