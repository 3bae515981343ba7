// Answers questions about a scene in the game's own terms: entities, and the names of tables and of the level's parts.
import { fail } from "../core/errors.ts";
import type { Plain } from "../core/schema/pack.ts";
import type { Bodies } from "./bodies.ts";
import type { Collider, Vector } from "./native.ts";
import type { Thing } from "./pairs.ts";
import type { Plan } from "./plan.ts";
import type { Scene } from "./scene.ts";
import type { Contact, Identified, RayFilter } from "./types.ts";

type Touch = Pick<Contact<unknown, unknown, Vector>, "point" | "normal" | "impulse">;

export interface Hit {
  readonly name: string | null;
  readonly entity: Plain | null;
  readonly distance: number;
  readonly point: Vector;
  readonly normal: Vector;
  readonly collider: Collider;
}

function scaled(vector: Vector, factor: number, dimensions: number): Vector {
  const [x, y] = [vector.x * factor + 0, vector.y * factor + 0];
  return dimensions === 2 ? ({ x, y } as Vector) : { x, y, z: vector.z * factor + 0 };
}

export class Queries {
  readonly #plan: Plan;
  readonly #scene: Scene;
  readonly #bodies: Bodies;

  constructor(plan: Plan, scene: Scene, bodies: Bodies) {
    this.#plan = plan;
    this.#scene = scene;
    this.#bodies = bodies;
  }

  /** Undefined for a collider that has been removed, or that the author made. */
  thingOf(handle: number): Thing | undefined {
    const { world, partOf } = this.#scene;
    const part = partOf.get(handle);
    if (part !== undefined) return ~part;
    // Rapier's JavaScript finds a collider by its slot, which a newer one may have taken.
    const collider = world.getCollider(handle);
    const body = collider?.handle === handle ? collider.parent() : null;
    return body ? this.#bodies.withHandle(body.handle)?.id : undefined;
  }

  /** The pairs that began, or stopped, touching in the last step. */
  changes(nameOfA: string, nameOfB: string, haveStarted: boolean): Iterable<Plain> {
    this.#checkNames([nameOfA, nameOfB]);
    const found: [Thing, Thing][] = [];
    for (const { a, b, isTouching, wasTouching } of this.#scene.pairs.all()) {
      if (isTouching !== haveStarted || wasTouching === haveStarted) continue;
      const [first, second] = [this.#nameOf(a), this.#nameOf(b)];
      if (first === nameOfA && second === nameOfB) found.push([a, b]);
      else if (first === nameOfB && second === nameOfA) found.push([b, a]);
    }
    // In id order, as tables are, so that a client and the server agree although their bodies were made differently.
    if (nameOfA === nameOfB) for (const pair of found) pair.sort((a, b) => a - b);
    found.sort((left, right) => left[0] - right[0] || left[1] - right[1]);
    return { [Symbol.iterator]: () => this.#describe(found, haveStarted) };
  }

  isTouching(id: number, other: Identified | string): boolean {
    if (typeof other === "string") this.#checkNames([other]);
    else if (!other?.id) fail("bad_value", `isTouching needs another entity or a name, not ${JSON.stringify(other)}.`);
    for (const { a, b, isTouching } of this.#scene.pairs.all()) {
      if (!isTouching || (a !== id && b !== id)) continue;
      const thing = a === id ? b : a;
      const matches = typeof other === "string" ? this.#nameOf(thing) === other : thing === other.id;
      if (matches && this.#entityOf(thing) !== undefined) return true;
    }
    return false;
  }

  /** The bodies must be up to date. */
  castRay(origin: Vector, direction: Vector, maxDistance: number, filter: RayFilter<string>): Hit | null {
    const { instance, world, links } = this.#scene;
    const { dimensions } = this.#plan.space;
    const { exclude, only, sensors } = filter;
    if (typeof only === "string") fail("bad_value", `castRay's only must be a list, as in { only: ["floor"] }.`);
    if (only) this.#checkNames(only);
    const { x, y } = direction;
    const length = Math.sqrt(x * x + y * y + (dimensions === 2 ? 0 : direction.z * direction.z));
    if (length === 0) return null;
    const ray = new instance.api.Ray(origin, scaled(direction, 1 / length, dimensions));
    const accepts = (collider: Collider, thing: Thing | undefined): boolean =>
      (sensors || !collider.isSensor()) &&
      (!exclude || thing !== exclude.id) &&
      (!only || only.includes(this.#nameOf(thing)!));
    const isIndexed = (collider: Collider): boolean => {
      const thing = this.thingOf(collider.handle);
      return accepts(collider, thing) && !links.get(thing!)?.isDisturbed;
    };
    world.propagateModifiedBodyPositionsToColliders();
    const none = undefined;
    let best: { collider: Collider; timeOfImpact: number; normal: Vector } | null;
    best = world.castRayAndGetNormal(ray, maxDistance, true, none, none, none, none, isIndexed);
    for (const { id, body, isDisturbed } of links.values()) {
      if (!isDisturbed || id === exclude?.id || !body.isEnabled()) continue;
      for (const collider of this.#collidersOf(id)) {
        if (!collider.isEnabled() || !accepts(collider, id)) continue;
        const hit = collider.castRayAndGetNormal(ray, best?.timeOfImpact ?? maxDistance, true);
        if (hit) best = { collider, timeOfImpact: hit.timeOfImpact, normal: hit.normal };
      }
    }
    if (!best) return null;
    const { collider, timeOfImpact: distance } = best;
    const thing = this.thingOf(collider.handle);
    const [point, normal] = [scaled(ray.pointAt(distance), 1, dimensions), scaled(best.normal, 1, dimensions)];
    return { name: this.#nameOf(thing), entity: this.#entityOf(thing!) ?? null, distance, point, normal, collider };
  }

  *#describe(pairs: readonly [Thing, Thing][], haveStarted: boolean): Iterator<Plain> {
    for (const [first, second] of pairs) {
      const [a, b] = [this.#entityOf(first), this.#entityOf(second)];
      if (a === undefined || b === undefined) continue;
      yield haveStarted
        ? { a, b, ...(first < 0 ? this.#touch(second, first, -1) : this.#touch(first, second, 1)) }
        : { a, b };
    }
  }

  /** Where an entity touches another thing, and how hard. */
  #touch(id: number, other: Thing, sign: number): Touch {
    const { world } = this.#scene;
    const { dimensions } = this.#plan.space;
    const touch = { point: null as Vector | null, normal: null as Vector | null, impulse: 0 };
    for (const own of this.#collidersOf(id)) {
      const neighbours: Collider[] = [];
      world.contactPairsWith(own, (collider) => collider && neighbours.push(collider));
      for (const collider of neighbours.filter(({ handle }) => this.thingOf(handle) === other)) {
        world.contactPair(own, collider, (manifold, isFlipped) => {
          for (let index = 0; index < manifold.numContacts(); index++) touch.impulse += manifold.contactImpulse(index);
          if (touch.point || manifold.numSolverContacts() === 0) return;
          touch.point = scaled(manifold.solverContactPoint(0)!, 1, dimensions);
          touch.normal = scaled(manifold.normal(), isFlipped ? -sign : sign, dimensions);
        });
      }
    }
    return touch;
  }

  #collidersOf(id: number): Collider[] {
    const { body } = this.#scene.links.get(id)!;
    return Array.from({ length: body.numColliders() }, (_, index) => body.collider(index));
  }

  #nameOf(thing: Thing | undefined): string | null {
    const { parts, links } = this.#scene;
    return thing === undefined ? null : thing < 0 ? parts[~thing]! : (links.get(thing)?.table.name ?? null);
  }

  /** Null for a part of the level, and undefined for an entity that has despawned. */
  #entityOf(thing: Thing): Plain | null | undefined {
    const link = this.#scene.links.get(thing);
    return thing < 0 ? null : link && this.#bodies.entityOf(link);
  }

  #checkNames(names: readonly string[]): void {
    const known = [...this.#plan.tables.map(({ name }) => name), ...this.#scene.parts];
    for (const name of names) {
      if (known.includes(name)) continue;
      const problem =
        typeof name === "string"
          ? `"${name}" is neither a table with bodies nor a part of the level`
          : `ctx.engine was given ${name ? "an object" : name} in place of a name`;
      fail("bad_value", `${problem}: ${known.join(", ")}.`);
    }
  }
}
