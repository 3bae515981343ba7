// Keeps one body for each entity of the bound tables, and carries values between the two.
import { hashText } from "../core/codec/hash.ts";
import { fail } from "../core/errors.ts";
import type { EngineClient } from "../core/game/engine.ts";
import type { Plain } from "../core/schema/pack.ts";
import { ID, type MutableRow, OWNER_CELL, indexOfId } from "../core/world/frame.ts";
import type { Slots } from "../core/world/slots.ts";
import type { TrackedSlots } from "../core/world/tracking/tracked-slots.ts";
import { type Channel, PICTURE_LENGTH } from "./channel.ts";
import { checkDescription, colliderDescriptions } from "./descriptions.ts";
import { refuse } from "./declaration-errors.ts";
import type { Plan, TablePlan } from "./plan.ts";
import type { Link, Scene } from "./scene.ts";

/** An engine is measured only when it is saved. This ends a runaway match sooner: so many bodies could not be saved. */
const MAX_BODIES = 10_000;

function shapeOf({ reshapeOn }: TablePlan, entity: Plain): number {
  return reshapeOn.length === 0 ? 0 : hashText(JSON.stringify(reshapeOn.map((field) => entity[field])));
}

const handleBits = new Float64Array(1);
const handleHalves = new Uint32Array(handleBits.buffer);

/** A handle is a slot and a generation, as the two halves of a float. */
function slotOf(handle: number): number {
  handleBits[0] = handle;
  return handleHalves[0]!;
}

export function failOnNaN({ id, table }: Link): never {
  return fail("bad_value", `${table.name}[${id}] is NaN or infinite in Rapier. Check what was done to its body.`);
}

export class Bodies {
  /** Null on the server and in lockstep. */
  client: EngineClient | null = null;
  readonly #plan: Plan;
  readonly #scene: Scene;
  readonly #slots: readonly Slots[];
  readonly #options: unknown;
  /** By the slot in a body's handle. */
  readonly #bySlot: (Link | undefined)[] = [];
  readonly #hasJoints: boolean;

  constructor(plan: Plan, scene: Scene, slots: readonly Slots[], options: unknown) {
    this.#plan = plan;
    this.#scene = scene;
    this.#slots = slots;
    this.#options = options;
    this.#hasJoints = plan.tables.some((table) => table.joints.length > 0);
    for (const link of scene.links.values()) this.#bySlot[slotOf(link.body.handle)] = link;
  }

  withHandle(handle: number): Link | undefined {
    const link = this.#bySlot[slotOf(handle)];
    return link?.body.handle === handle ? link : undefined;
  }

  /** Undefined if it has despawned. */
  entityOf({ id, table }: Link): Plain | undefined {
    const slots = this.#slots[table.index]!;
    return slots.handOut(indexOfId(slots.rows, id));
  }

  /** Brings one entity's body up to date, making it if need be. */
  syncOne(entity: { readonly id: number } | undefined): Link {
    const id = entity?.id ?? fail("bad_value", `ctx.engine was given ${JSON.stringify(entity)}, not an entity.`);
    for (const table of this.#plan.tables) {
      const slots = this.#slots[table.index]!;
      const place = indexOfId(slots.rows, id);
      if (place >= 0 && !slots.gone.has(place)) return this.#sync(table, slots, place);
    }
    const names = this.#plan.tables.map(({ name }) => name).join(", ");
    return fail("bad_value", `Entity ${id} has no body. It has despawned, or is in none of these tables: ${names}.`);
  }

  /** Makes, moves and removes bodies and joints, to match whatever was done to the tables. */
  syncAll(): void {
    let count = 0;
    for (const table of this.#plan.tables) {
      const slots = this.#slots[table.index]!;
      const { rows, gone } = slots;
      for (let place = 0; place < rows.length; place++)
        if (gone.size === 0 || !gone.has(place)) this.#sync(table, slots, place);
      count += rows.length - gone.size;
    }
    if (count < this.#scene.links.size) this.#removeDespawned();
    if (this.#hasJoints) for (const link of this.#scene.links.values()) this.#syncJoints(link);
  }

  /** Sets a body wholly from its fields, as a client does with a confirmed frame. */
  place(link: Link, entity: Plain): void {
    link.isDisturbed = true;
    for (const channel of link.table.channels) this.#toBody(link, channel, entity, "whole");
  }

  /** Makes a body's colliders, in place of any that it has. */
  reshape(link: Link, entity: Plain): void {
    const { instance, world, pairs } = this.#scene;
    const { id, table, body } = link;
    const given = table.colliders(instance.api, entity, this.#options);
    const descriptions = colliderDescriptions(instance.api, given, `bodies.${table.name}.colliders`);
    if (body.numColliders() > 0) pairs.clear(new Set([id]));
    while (body.numColliders() > 0) world.removeCollider(body.collider(0), true);
    for (const description of descriptions) world.createCollider(description, body);
    // Otherwise it has no mass until the next step, and an impulse would do nothing.
    body.recomputeMassPropertiesFromColliders();
    body.wakeUp();
    link.shape = shapeOf(table, entity);
    link.isDisturbed = true;
  }

  /** Writes a body's fields, unless it is an obstacle. */
  writeFields(link: Link): void {
    if (link.declaredType !== null) return;
    const { id, table, body, picture } = link;
    const slots = this.#slots[table.index]!;
    const place = indexOfId(slots.rows, id);
    // Writing the row itself spares making an object and capturing it, which would cost as much as the step.
    const isUnheld = (slots as Partial<TrackedSlots>).release?.(place) ?? !slots.entities[place];
    const entity = isUnheld ? null : slots.handOut(place)!;
    let row: MutableRow | undefined;
    for (const channel of table.channels) {
      const found = channel.read(body, picture);
      if (found === "same") continue;
      if (found === "invalid") failOnNaN(link);
      if (entity) channel.toEntity(entity);
      else channel.toRow((row ??= slots.rows[place]!.slice() as MutableRow));
    }
    if (row) slots.put(place, row);
    link.row = entity ? null : slots.rows[place]!;
  }

  #sync(table: TablePlan, slots: Slots, place: number): Link {
    const row = slots.rows[place]!;
    let link = this.#scene.links.get(row[ID]);
    // Looking at the entity in place, without having it handed out, spares a sleeping one its capture.
    const existing = slots.entities[place];
    if (link?.row === row && !existing) return link;
    const entity = existing ?? slots.handOut(place)!;
    // A client's predicted ids start again with each confirmed frame, so one may come back in another table.
    if (link && link.table !== table) this.#remove([link]);
    if (link?.table !== table) link = this.#make(table, entity);
    if (this.client) this.#setObstacle(link, !this.client.predicts(slots.table, row[OWNER_CELL]));
    if (link.shape !== shapeOf(table, entity)) this.reshape(link, entity);
    for (const channel of table.channels) {
      if (!channel.isWritten(entity, link.picture) || link.declaredType !== null) continue;
      const isSwept = link.body.bodyType() === this.#scene.instance.api.RigidBodyType.KinematicPositionBased;
      this.#toBody(link, channel, entity, isSwept ? "sweep" : "written");
      link.isDisturbed = true;
    }
    link.row = existing ? null : row;
    return link;
  }

  #toBody(
    { id, table, body, picture }: Link,
    channel: Channel,
    entity: Plain,
    how: Parameters<Channel["toBody"]>[3],
  ): void {
    if (channel.toBody(entity, picture, body, how)) return;
    const path = `${table.name}[${id}].${channel.names.join(", ")}`;
    fail("bad_value", `${path} is NaN, infinite or missing a part, so its body cannot be set.`);
  }

  #make(table: TablePlan, entity: Plain): Link {
    const { instance, world, links } = this.#scene;
    const { api } = instance;
    if (links.size >= MAX_BODIES) fail("too_large", `rapier: ${table.name} takes the match over ${MAX_BODIES} bodies.`);
    const given = table.body ? table.body(api, entity, this.#options) : api.RigidBodyDesc.dynamic();
    const description = checkDescription(api, "RigidBodyDesc", given, `bodies.${table.name}.body`);
    const hasVelocity = table.channels.some(({ quantity }) => quantity === "velocity");
    if (description.status === api.RigidBodyType.Dynamic && !hasVelocity && this.#slots[table.index]!.table.predict)
      refuse(`${table.name} is predicted, so it needs a velocity field: a client sets its bodies from the fields.`);
    const link: Link = {
      id: entity.id as number,
      table,
      body: world.createRigidBody(description),
      picture: new Float64Array(PICTURE_LENGTH),
      shape: 0,
      joints: table.joints.map(() => null),
      isDisturbed: true,
      isAwake: false,
      step: "idle",
      row: null,
      declaredType: null,
    };
    links.set(link.id, link);
    this.#bySlot[slotOf(link.body.handle)] = link;
    this.place(link, entity);
    this.reshape(link, entity);
    if (description.sleeping) link.body.sleep();
    return link;
  }

  /** An obstacle pushes, is never pushed, and carries on at its confirmed velocity. */
  #setObstacle(link: Link, isObstacle: boolean): void {
    if (isObstacle === (link.declaredType !== null)) return;
    const { body, declaredType } = link;
    link.declaredType = isObstacle ? body.bodyType() : null;
    const type = declaredType ?? this.#scene.instance.api.RigidBodyType.KinematicVelocityBased;
    if (!body.isFixed()) body.setBodyType(type, true);
  }

  #removeDespawned(): void {
    const despawned = [...this.#scene.links.values()].filter(({ id, table }) => {
      const { rows, gone } = this.#slots[table.index]!;
      const place = indexOfId(rows, id);
      return place < 0 || gone.has(place);
    });
    this.#remove(despawned);
  }

  #remove(removed: readonly Link[]): void {
    const { world, links, pairs } = this.#scene;
    const ids = new Set(removed.map(({ id }) => id));
    for (const { id, body } of removed) {
      links.delete(id);
      this.#bySlot[slotOf(body.handle)] = undefined;
      world.removeRigidBody(body);
    }
    pairs.clear(ids);
    // Rapier has removed the joints of those bodies.
    if (!this.#hasJoints) return;
    for (const { joints } of links.values())
      joints.forEach((joint, place) => joint && ids.has(joint[0]) && (joints[place] = null));
  }

  #syncJoints(link: Link): void {
    const { table, joints, body } = link;
    if (joints.length === 0) return;
    const { instance, world, links } = this.#scene;
    const slots = this.#slots[table.index]!;
    const entity = slots.entities[indexOfId(slots.rows, link.id)] ?? this.entityOf(link)!;
    table.joints.forEach(([field, make], place) => {
      const named = links.get(entity[field] as number);
      const other = named === link ? undefined : named;
      const old = joints[place];
      if (old?.[0] === other?.id) return;
      const joint = old && world.getImpulseJoint(old[1]);
      if (joint) world.removeImpulseJoint(joint, true);
      joints[place] = null;
      if (!other) return;
      const given = make(instance.api, entity, this.#options);
      const data = checkDescription(instance.api, "JointData", given, `bodies.${table.name}.joints.${field}`);
      const made = world.createImpulseJoint(data, body, other.body, true);
      // Bodies usually overlap at a hinge, where a contact would fight the joint and shake them.
      const { Rope, Spring } = instance.api.JointType;
      made.setContactsEnabled(data.jointType === Rope || data.jointType === Spring);
      joints[place] = [other.id, made.handle];
    });
  }
}
