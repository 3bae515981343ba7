// The entity on which an event's audience depends, as it was when the event was emitted.
import { fail } from "../errors.ts";
import type { Audience } from "../game/context.ts";
import type { TableLayout } from "../schema/layout.ts";
import { InvalidValue, type Plain, STATE, pack } from "../schema/pack.ts";
import { FIRST_CELL, type MutableRow, type Row, indexOfId } from "../world/frame.ts";
import type { LiveWorld } from "../world/live-world.ts";

/** An entity's table and row. It may have moved or despawned since. */
export type Subject = readonly [table: number, row: Row];

/**
 * Packs an entity in mid-tick without rounding the entity itself.
 * A field that is invalid for now keeps its old cell.
 */
function currentRowOf({ columns }: TableLayout, entity: Plain, before: Row): Row {
  const row = before.slice() as MutableRow;
  columns.forEach(({ parents, name, type }, index) => {
    const value = [...parents, name].reduce<unknown>((holder, key) => (holder as Plain | undefined)?.[key], entity);
    try {
      row[FIRST_CELL + index] = pack(type, value, STATE);
    } catch (error) {
      if (!(error instanceof InvalidValue)) throw error;
    }
  });
  return row;
}

function subjectWithId(tables: readonly TableLayout[], live: LiveWorld, id: number): Subject | undefined {
  for (let table = 1; table < tables.length; table++) {
    const { rows, entities } = live.slots[table]!;
    const place = indexOfId(rows, id);
    if (place < 0) continue;
    const entity = entities[place];
    return [table, entity ? currentRowOf(tables[table]!, entity, rows[place]!) : rows[place]!];
  }
  return undefined;
}

/** The entity that an audience must see, if it names one. It throws `"bad_value"` for an invalid audience. */
export function subjectOf(tables: readonly TableLayout[], live: LiveWorld, audience: Audience): Subject | undefined {
  const refuse = (): never =>
    fail("bad_value", "An audience is { seat }, { team } or { seeing: entity }, with an entity of this tick.");
  if (!audience || typeof audience !== "object") return refuse();
  if ("seeing" in audience) return subjectWithId(tables, live, audience.seeing?.id) ?? refuse();
  return "seat" in audience || "team" in audience ? undefined : refuse();
}
