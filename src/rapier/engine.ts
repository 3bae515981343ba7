// `ctx.engine`: one match's Rapier world, bound to its tables.
import { fail } from "../core/errors.ts";
import type { EngineClient } from "../core/game/engine.ts";
import type { Plain } from "../core/schema/pack.ts";
import type { Slots } from "../core/world/slots.ts";
import { Bodies, failOnNaN } from "./bodies.ts";
import { ClientReset } from "./client-reset.ts";
import type { Api, EventQueue, ImpulseJoint, RigidBody, Vector, World } from "./native.ts";
import { type Plan, isFinite32, isVector } from "./plan.ts";
import { type Hit, Queries } from "./queries.ts";
import { saveScene } from "./scene-bytes.ts";
import type { Link, Scene } from "./scene.ts";
import type { Identified, RayFilter } from "./types.ts";

/** Pairs grow with the square of the bodies in one place, and could fill the memory before the next save measures it. */
const MAX_TOUCHING_PAIRS = 10_000;
/** The longest tick. A longer step is almost always a number of milliseconds, and Rapier makes nonsense of it. */
const MAX_STEP_SECONDS = 1;

/** `RapierEngine` documents the methods that authors call. */
export class BoundWorld {
  readonly #plan: Plan;
  readonly #scene: Scene;
  readonly #slots: readonly Slots[];
  readonly #bodies: Bodies;
  readonly #queries: Queries;
  readonly #events: EventQueue;
  #client: ClientReset | null = null;
  /** Since the last step. It starts true, because it is not saved. */
  #wasWorldHandedOut = true;
  readonly #noteMoved = (handle: number): void => {
    const link = this.#bodies.withHandle(handle);
    if (link) link.step = "moved";
  };

  constructor(plan: Plan, scene: Scene, slots: readonly Slots[], options: unknown) {
    this.#plan = plan;
    this.#scene = scene;
    this.#slots = slots;
    this.#bodies = new Bodies(plan, scene, slots, options);
    this.#queries = new Queries(plan, scene, this.#bodies);
    this.#events = new scene.instance.api.EventQueue(true);
  }

  get rapier(): Api {
    return this.#scene.instance.api;
  }

  get world(): World {
    this.#bodies.syncAll();
    this.#wasWorldHandedOut = true;
    return this.#scene.world;
  }

  step(dt: number): void {
    if (!isFinite32(dt) || dt < 0 || dt > MAX_STEP_SECONDS)
      fail("bad_value", `step takes 0 to ${MAX_STEP_SECONDS} seconds, as in ctx.engine.step(ctx.dt), and got ${dt}.`);
    const { world, links, pairs } = this.#scene;
    this.#bodies.syncAll();
    for (const link of links.values()) {
      // The last step would not have moved a disabled body, so only one that a rule could reach since needs asking.
      const isInDoubt = link.isDisturbed || (link.isAwake && this.#wasWorldHandedOut);
      link.step = (isInDoubt ? link.body.isEnabled() : link.isAwake) ? "expected" : "idle";
    }
    this.#wasWorldHandedOut = false;
    if (dt > 0) this.#stepWorld(dt);
    this.#events.drainCollisionEvents((first, second, hasStarted) => {
      const [a, b] = [this.#queries.thingOf(first), this.#queries.thingOf(second)];
      if (a !== undefined && b !== undefined) pairs.count(a, b, hasStarted);
    });
    pairs.settle();
    if (pairs.size > MAX_TOUCHING_PAIRS)
      fail("too_large", `rapier: over ${MAX_TOUCHING_PAIRS} pairs touch. Check for bodies that spawn in one place.`);
    world.islands.forEachActiveRigidBodyHandle(this.#noteMoved);
    for (const link of links.values()) {
      // Rapier silently disables a body whose numbers are not finite.
      if (link.step === "expected" && !link.body.isEnabled()) failOnNaN(link);
      const isAwake = link.step === "moved";
      if (isAwake || link.isAwake || link.isDisturbed) this.#bodies.writeFields(link);
      link.isAwake = isAwake;
      if (!link.isDisturbed || dt === 0) continue;
      // Rapier keeps a force until it is reset. Here it lasts one step, so that a client can predict from fields alone.
      link.body.resetForces(false);
      link.body.resetTorques(false);
      link.isDisturbed = false;
    }
    this.#client?.afterStep();
  }

  body(entity: Identified): RigidBody {
    return this.#disturb(entity).body;
  }

  joint(entity: Identified, field: string): ImpulseJoint | null {
    this.#bodies.syncAll();
    const { table, joints } = this.#bodies.syncOne(entity);
    const joint = joints[table.joints.findIndex(([name]) => name === field)];
    if (joint === undefined) fail("bad_value", `bodies.${table.name}.joints does not declare "${field}".`);
    return joint && this.#scene.world.getImpulseJoint(joint[1]);
  }

  applyForce(entity: Identified, force: Vector, point?: Vector): void {
    this.#checkVector("applyForce's force", force);
    if (point) this.body(entity).addForceAtPoint(force, this.#checkVector("applyForce's point", point), true);
    else this.body(entity).addForce(force, true);
  }

  applyTorque(entity: Identified, torque: Vector): void {
    if (this.#plan.space.dimensions === 3) this.#checkVector("applyTorque's torque", torque);
    else if (!isFinite32(torque)) fail("bad_value", "applyTorque's torque must be a finite number in 2D.");
    this.body(entity).addTorque(torque, true);
  }

  applyImpulse(entity: Identified, impulse: Vector, point?: Vector): void {
    this.#checkVector("applyImpulse's impulse", impulse);
    const link = this.#disturb(entity);
    if (!link.body.isDynamic()) return;
    if (point) link.body.applyImpulseAtPoint(impulse, this.#checkVector("applyImpulse's point", point), true);
    else link.body.applyImpulse(impulse, true);
    this.#bodies.writeFields(link);
  }

  contacts(a: string, b: string): Iterable<Plain> {
    return this.#queries.changes(a, b, true);
  }

  separations(a: string, b: string): Iterable<Plain> {
    return this.#queries.changes(a, b, false);
  }

  isTouching(entity: Identified, other: Identified | string): boolean {
    return this.#queries.isTouching(this.#bodies.syncOne(entity).id, other);
  }

  castRay(origin: Vector, direction: Vector, maxDistance: number, filter: RayFilter<string> = {}): Hit | null {
    this.#checkVector("castRay's origin", origin);
    this.#checkVector("castRay's direction", direction);
    if (!(maxDistance >= 0)) fail("bad_value", `castRay's maxDistance is ${maxDistance}, not a number of 0 or more.`);
    this.#bodies.syncAll();
    return this.#queries.castRay(origin, direction, maxDistance, filter);
  }

  save(): Uint8Array {
    return saveScene(this.#plan, this.#scene);
  }

  reset(client: EngineClient): void {
    this.#bodies.client = client;
    (this.#client ??= new ClientReset(this.#plan, this.#scene, this.#bodies, this.#slots)).reset(client.receivedTick);
  }

  dispose(): void {
    const { instance, world } = this.#scene;
    instance.release(() => {
      this.#events.free();
      world.free();
    });
  }

  #stepWorld(dt: number): void {
    const { world } = this.#scene;
    world.timestep = dt;
    if (this.#plan.space.dimensions === 2 || world.softBodies.len() > 0) return world.step(this.#events);
    // In 3D, `world.step` goes on to ask about every body and collider, in case a soft body has torn.
    // oxfmt-ignore
    world.physicsPipeline.step(
      world.gravity, world.integrationParameters, world.islands, world.broadPhase, world.narrowPhase, world.bodies,
      world.colliders, world.softBodies, world.impulseJoints, world.multibodyJoints, world.ccdSolver, this.#events,
    );
  }

  #disturb(entity: Identified): Link {
    const link = this.#bodies.syncOne(entity);
    link.isDisturbed = true;
    return link;
  }

  #checkVector(what: string, vector: Vector): Vector {
    const { dimensions } = this.#plan.space;
    if (dimensions === 2 && vector?.z) fail("bad_value", `${what} has a z, but this space is 2D. Use x and y.`);
    if (isVector(vector, dimensions)) return vector;
    const shown = (["x", "y", "z"] as const).slice(0, dimensions).map((axis) => `${axis}: ${vector?.[axis]}`);
    return fail("bad_value", `${what} is { ${shown.join(", ")} }, and each axis must be a finite number.`);
  }
}
