// Takes a realtime client's engine back to each confirmed frame.
import { ID, type Row } from "../core/world/frame.ts";
import type { Slots } from "../core/world/slots.ts";
import type { Bodies } from "./bodies.ts";
import type { Vector } from "./native.ts";
import type { Pair } from "./pairs.ts";
import type { Plan } from "./plan.ts";
import type { Link, Scene } from "./scene.ts";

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

  constructor(plan: Plan, scene: Scene, bodies: Bodies, slots: readonly Slots[]) {
    this.#plan = plan;
    this.#scene = scene;
    this.#bodies = bodies;
    this.#slots = slots;
  }

  afterStep(): void {
    this.#touching.set(++this.#tick, this.#scene.pairs.remember());
  }

  /** The slots must hold the confirmed frame of that tick. */
  reset(tick: number): void {
    const { links, pairs } = this.#scene;
    const earlier = this.#touching.get(tick);
    if (earlier) pairs.rewind(earlier);
    for (const old of this.#touching.keys()) if (old !== tick) this.#touching.delete(old);
    this.#tick = tick;
    this.#bodies.syncAll();
    const resting: Link[] = [];
    for (const table of this.#plan.tables) {
      for (const row of this.#slots[table.index]!.rows) {
        const link = links.get(row[ID])!;
        const isUnchanged = this.#confirmed.get(link) === row;
        this.#confirmed.set(link, row);
        if (isUnchanged && !link.isDisturbed && link.body.isSleeping()) continue;
        if (this.#place(link) && isUnchanged) resting.push(link);
      }
    }
    for (const { body } of resting) body.sleep();
  }

  /** Returns whether the fields say that it is not moving. */
  #place(link: Link): boolean {
    const { body, table } = link;
    const entity = this.#bodies.entityOf(link)!;
    const [velocity, spin] = (["velocity", "angularVelocity"] as const).map((quantity) =>
      table.channels.find((channel) => channel.quantity === quantity),
    );
    const zero: Vector = { x: 0, y: 0, z: 0 };
    body.resetForces(false);
    body.resetTorques(false);
    if (!velocity) body.setLinvel(zero, false);
    if (!spin) body.setAngvel(this.#plan.space.dimensions === 2 ? (0 as never) : zero, false);
    this.#bodies.place(link, entity);
    return (velocity?.isZero(entity) ?? true) && (spin?.isZero(entity) ?? true);
  }
}
