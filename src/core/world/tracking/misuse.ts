// Catches rules that get an entity's id or owner wrong, or misuse a table.
import { fail } from "../../errors.ts";
import type { TableLayout } from "../../schema/layout.ts";
import type { Plain } from "../../schema/pack.ts";
import { ID, NO_OWNER, OWNER_CELL, type Row, pathOf } from "../frame.ts";
import { EntityTable } from "../table.ts";

export function checkIdentity(table: TableLayout, entity: Plain, row: Row): void {
  if (entity.id !== row[ID] || (entity.owner ?? NO_OWNER) !== row[OWNER_CELL])
    fail("bad_value", `The id and owner of ${pathOf(table, row[ID])} are read-only. Use give(entity, seat).`);
}

/** An `owner` among the values is a mistake, unless they are a copy of an entity (with an `id`). Then both are ignored. */
export function checkSpawn({ name }: TableLayout, values: unknown, options: unknown): void {
  const { id: copied, owner: misplaced } = (values ?? {}) as Plain;
  if (typeof options === "number" || (!options && misplaced !== undefined && !copied))
    fail("bad_value", `${name} takes an owner as in spawn(values, { owner: ctx.seat }).`);
}

export function checkOwner({ name, predict, owner }: TableLayout, seat: number | null): void {
  if (seat === null ? !owner && predict === "owner" : (seat & 255) !== seat)
    fail("bad_value", `${name} needs a seat as owner, as in { owner: ctx.seat }, not ${seat}.`);
}

/** Makes `teleport(entity, place)` an error. It would otherwise do nothing, since `teleport` only marks a move. */
export function guardTeleport(table: EntityTable, { name }: TableLayout): void {
  Object.defineProperty(table, "teleport", {
    value(entity: { id: number }, place?: unknown): void {
      if (place !== undefined)
        fail("bad_value", `${name}.teleport takes no position. Write the entity's fields, and call teleport(entity).`);
      EntityTable.prototype.teleport.call(table, entity);
    },
  });
}
