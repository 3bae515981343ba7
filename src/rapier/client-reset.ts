// Takes a realtime client's engine back to each confirmed frame.
import { ID, type Row } from "../core/world/frame.ts";
import type { Slots } from "../core/world/slots.ts";
import type { Bodies } from "./bodies.ts";
import type { Quantity } from "./channel.ts";
import type { Vector } from "./native.ts";
import type { Pair } from "./pairs.ts";
import type { Plan } from "./plan.ts";
import type { Link, Scene } from "./scene.ts";

/** How far prediction may have moved a resting body. A stack settles by less than this from its rounded fields. */
const REST_METRES = 0.01;
const REST_RADIANS = 0.005;
const ZERO: Vector = { x: 0, y: 0, z: 0 };

export class ClientReset {
  readonly #plan: Plan;
  readonly #scene: Scene;
  readonly #bodies: Bodies;
  readonly #slots: readonly Slots[];
  /** The row that each body was last set from. */
  readonly #confirmed = new WeakMap<Link, Row>();
  /** What touched after each predicted tick. Without it, going back would make old contacts begin again. */
  readonly #touching = new Map<number, Pair[]>();
  #tick = 0;
  /** A table's list of entity objects, which each predicted tick makes anew. */
  #entitiesOfTick: unknown;

  constructor(plan: Plan, scene: Scene, bodies: Bodies, slots: readonly Slots[]) {
    this.#plan = plan;
    this.#scene = scene;
    this.#bodies = bodies;
    this.#slots = slots;
  }

  afterStep(): void {
    // A game may take several steps in a tick.
    const { entities } = this.#slots.at(-1)!;
    if (entities !== this.#entitiesOfTick) this.#tick++;
    this.#entitiesOfTick = entities;
    this.#touching.set(this.#tick, this.#scene.pairs.remember());
  }

  /** The slots must hold the confirmed frame of that tick. */
  reset(tick: number): void {
    const { links, pairs } = this.#scene;
    const earlier = this.#touching.get(tick);
    if (earlier) pairs.rewind(earlier);
    for (const old of this.#touching.keys()) if (old !== tick) this.#touching.delete(old);
    this.#tick = tick;
    const moving: number[] = [];
    for (const table of this.#plan.tables) {
      for (const row of this.#slots[table.index]!.rows) {
        const link = links.get(row[ID]);
        if (!link || this.#confirmed.get(link) !== row || !this.#rest(link, row)) moving.push(row[ID]);
        if (link) this.#confirmed.set(link, row);
      }
    }
    this.#bodies.syncAll();
    for (const id of moving) this.#place(links.get(id)!);
    if (earlier) this.#forgetLaterContacts(new Set(moving));
  }

  /**
   * Rapier reuses a contact while its bodies stay near, and bounces only on a new one. So a contact that prediction made
   * after the confirmed tick would begin too early and not bounce. Making one body's colliders again is what removes it.
   */
  #forgetLaterContacts(moving: ReadonlySet<number>): void {
    const { links, pairs } = this.#scene;
    for (const { a, b, count, isTouching } of pairs.all()) {
      if (count === 0 || isTouching) continue;
      const link = [a, b].map((id) => links.get(id)).find((one) => one && moving.has(one.id) && one.body.isDynamic());
      if (link) this.#bodies.reshape(link, this.#bodies.entityOf(link)!);
    }
  }

  /**
   * Lets a body sleep if it is at rest on the server, and prediction has left it there. Setting its place would wake it,
   * and a client would then simulate every stack for ever. Returns whether it may sleep.
   */
  #rest(link: Link, row: Row): boolean {
    const { body, table, picture } = link;
    if (link.isDisturbed) return false;
    // An obstacle's picture does not follow it, so one with a velocity must be put back.
    if (link.declaredType !== null && link.body.isMoving()) return false;
    if (link.row === row && !link.isAwake) return true;
    const entity = this.#bodies.entityOf(link)!;
    const isAtRest = table.channels.every((channel) => {
      if (channel.quantity === "position") return channel.isNear(entity, picture, REST_METRES * this.#plan.lengthUnit);
      return channel.quantity === "rotation" ? channel.isNear(entity, picture, REST_RADIANS) : channel.isZero(entity);
    });
    if (!isAtRest) return false;
    for (const channel of table.channels) channel.adopt(entity, picture);
    body.sleep();
    link.isAwake = false;
    return true;
  }

  #place(link: Link): void {
    const { body, table } = link;
    const isBound = (quantity: Quantity): boolean => table.channels.some((channel) => channel.quantity === quantity);
    body.resetForces(false);
    body.resetTorques(false);
    if (!isBound("velocity")) body.setLinvel(ZERO, false);
    if (!isBound("angularVelocity")) body.setAngvel(this.#plan.space.dimensions === 2 ? (0 as never) : ZERO, false);
    this.#bodies.place(link, this.#bodies.entityOf(link)!);
  }
}
