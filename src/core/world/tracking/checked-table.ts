// A table that catches rules which misuse it. A predicting client has no such checks, since the server makes them.
import { fail } from "../../errors.ts";
import type { TableLayout } from "../../schema/layout.ts";
import type { Plain } from "../../schema/pack.ts";
import { indexOfId, pathOf } from "../frame.ts";
import type { Slots } from "../slots.ts";
import { EntityTable } from "../table.ts";
import type { Tracking } from "./tracking.ts";

export class CheckedTable extends EntityTable {
  readonly #slots: Slots;
  readonly #allSlots: readonly Slots[];
  readonly #tracking: Tracking;

  constructor(slots: Slots, nextId: () => number, allSlots: readonly Slots[], tracking: Tracking) {
    super(slots, nextId);
    this.#slots = slots;
    this.#allSlots = allSlots;
    this.#tracking = tracking;
  }

  override spawn(values?: unknown, options?: { owner?: number | null }): Plain {
    // An `owner` among the values is a mistake, unless they are a copy of an entity, with an `id`. Then both are ignored.
    const given = values as Plain | null | undefined;
    if (typeof options === "number" || (!options && given?.owner !== undefined && !given.id))
      fail("bad_value", `${this.#slots.table.name} takes an owner as in spawn(values, { owner: ctx.seat }).`);
    checkOwner(this.#slots.table, options?.owner ?? null);
    return super.spawn(values, options);
  }

  override despawn(entity: { id: number }): void {
    this.#warnIfForeign("despawn", entity);
    super.despawn(entity);
  }

  override give(entity: { id: number }, seat: number | null): void {
    this.#warnIfForeign("give", entity);
    if (this.get(entity.id)) checkOwner(this.#slots.table, seat ?? null);
    super.give(entity, seat);
  }

  override teleport(entity: { id: number }, position?: unknown): void {
    const { name } = this.#slots.table;
    // `teleport` only marks a move, so a position would be ignored.
    if (position !== undefined)
      fail("bad_value", `${name}.teleport takes no position. Write the entity's fields, and call teleport(entity).`);
    const problem = this.#describeForeign("teleport", entity);
    if (problem) fail("bad_value", problem);
    super.teleport(entity);
  }

  /** It is no error, because released rules may despawn an entity by trying each table. */
  #warnIfForeign(method: string, entity: { id: number } | undefined): void {
    const problem = this.#describeForeign(method, entity);
    if (problem) this.#tracking.warnOnce(`${this.#slots.table.name}.${method}`, `${problem} This call did nothing.`);
  }

  /** Null unless another table has the entity: no two tables share an id. It throws for what is no entity. */
  #describeForeign(method: string, entity: { id: number } | undefined): string | null {
    const { name } = this.#slots.table;
    const id = entity?.id ?? fail("bad_value", `${name} needs an entity, not ${JSON.stringify(entity)}.`);
    if (indexOfId(this.#slots.rows, id) >= 0) return null;
    const home = this.#allSlots.find(({ rows }) => indexOfId(rows, id) >= 0)?.table;
    if (!home) return null;
    return `${name}.${method} was given ${pathOf(home, id)}, an entity of another table. Call ${home.name}.${method}.`;
  }
}

function checkOwner({ name, predict, owner }: TableLayout, seat: number | null): void {
  if (seat === null ? !owner && predict === "owner" : (seat & 255) !== seat)
    fail("bad_value", `${name} needs a seat as owner, as in { owner: ctx.seat }, not ${seat}.`);
}
