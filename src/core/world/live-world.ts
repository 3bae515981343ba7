import type { TableLayout } from "../schema/layout.ts";
import type { Plain } from "../schema/pack.ts";
import { captureRow, fill, writableCell } from "./entity.ts";
import { type Frame, initialFrame } from "./frame.ts";
import { EntityTable, Slots } from "./table.ts";

/** The plain objects that rules change. `load` fills them from a frame, and `captureWorld` makes a frame of them. */
export class LiveWorld {
  /** What rules are given as `world`. */
  readonly objects: Plain = {};
  /** One for each table. The first holds the row of the world's own fields. */
  readonly slots: readonly Slots[];
  readonly #tables: readonly TableLayout[];

  constructor(tables: readonly TableLayout[], nextId: (table: number) => number) {
    this.#tables = tables;
    this.slots = tables.map(() => new Slots());
    tables.forEach((table, index) => {
      if (index === 0) return;
      const value = new EntityTable(table, this.slots[index]!, () => nextId(index));
      Object.defineProperty(this.objects, table.name, { value, enumerable: true });
    });
    this.load(initialFrame(tables));
    Object.preventExtensions(this.objects);
  }

  load(frame: Frame): void {
    this.slots.forEach((slots, index) => slots.load(frame[index]!));
    fill(this.#tables[0]!, frame[0]![0]!, this.objects, writableCell);
  }
}

/** Rounds every object's fields to their steps, and returns the frame. It throws `InvalidValue`. */
export function captureWorld(tables: readonly TableLayout[], { slots, objects }: LiveWorld): Frame {
  const globals = slots[0]!;
  const row = captureRow(tables[0]!, objects, globals.rows[0]!);
  if (row !== globals.rows[0]) globals.load([row]);
  return slots.map((one, index) => (index === 0 ? one.rows : one.capture(tables[index]!)));
}
