import type { TableLayout } from "../schema/layout.ts";
import type { Plain } from "../schema/pack.ts";
import type { LiveWorld } from "./live-world.ts";

/** Copies a value deeply, without rounding. An object that is referred to twice is copied once. */
function copy(value: unknown, copies: Map<unknown, unknown>): unknown {
  if (!value || typeof value !== "object") return value;
  if (copies.has(value)) return copies.get(value);
  const made = (Array.isArray(value) ? value.slice() : { ...value }) as Plain;
  copies.set(value, made);
  for (const key of Object.keys(made)) if (typeof made[key] === "object") made[key] = copy(made[key], copies);
  return made;
}

/**
 * Remembers a world in mid-tick, and returns the function that puts it back.
 * Capturing a frame would be simpler, but it would round and check values that a later rule may still correct.
 */
export function rememberWorld(tables: readonly TableLayout[], live: LiveWorld, secret: Plain): () => void {
  const copies = new Map<unknown, unknown>();
  // Entities are restored in place, so a field that refers to an entity must keep that object, not a copy.
  for (const { entities } of live.slots) for (const entity of entities) copies.set(entity, entity);
  const fieldsOf = (object: Plain, names: readonly string[]): Plain => {
    const fields: Plain = {};
    for (const name of names) fields[name] = copy(object[name], copies);
    return fields;
  };
  const globals = fieldsOf(live.objects, tables[0]!.type.names);
  const secrets = fieldsOf(secret, Object.keys(secret));
  const saved = live.slots.map((slots, index) => {
    const names = ["owner", ...tables[index]!.type.names];
    slots.shared = true;
    const entities = slots.entities.slice();
    return {
      rows: slots.rows,
      gone: new Set(slots.gone),
      entities,
      fields: entities.map((one) => one && fieldsOf(one, names)),
    };
  });
  return () => {
    Object.assign(live.objects, globals);
    Object.assign(secret, secrets);
    saved.forEach(({ rows, gone, entities, fields }, index) => {
      Object.assign(live.slots[index]!.load(rows), { gone, entities });
      entities.forEach((entity, place) => entity && Object.assign(entity, fields[place]));
    });
  };
}
