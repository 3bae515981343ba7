// Everything that an engine holds from one tick to the next, and how it is first made.
import type { Row } from "../core/world/frame.ts";
import { refuse } from "./declaration-errors.ts";
import { colliderDescriptions } from "./descriptions.ts";
import type { Instance } from "./instances.ts";
import type { RigidBody, Vector, World } from "./native.ts";
import { Pairs } from "./pairs.ts";
import { type Plan, type TablePlan, checkGravity } from "./plan.ts";

/** An entity and its body. */
export interface Link {
  readonly id: number;
  readonly table: TablePlan;
  readonly body: RigidBody;
  /** What the bound fields were when the engine last read or wrote them. Any difference is a rule's write. */
  readonly picture: Float64Array;
  /** A hash of the `reshapeOn` fields. */
  shape: number;
  /** For each declared joint that exists: the entity at its other end, and Rapier's handle. */
  readonly joints: (readonly [to: number, handle: number] | null)[];
  /** Whether it was made, set or handed out since the last step. Rapier's ray casts do not know where such a body is. */
  isDisturbed: boolean;
  /** Whether the last step moved it. The step that puts it to sleep changes it once more. */
  isAwake: boolean;
  /** Not saved, and used only within a step: whether it was enabled and due to move, and then whether it did. */
  step: "idle" | "expected" | "moved";
  /** Not saved: a row that is known to match the picture. */
  row: Row | null;
  /** Not saved, and only on a realtime client: if it is an obstacle, the type of body that was declared. */
  declaredType: number | null;
}

export interface Scene {
  readonly instance: Instance;
  readonly world: World;
  /** By entity id, in the order that the bodies were made. */
  readonly links: Map<number, Link>;
  readonly pairs: Pairs;
  /** The names of the level's parts. */
  readonly parts: readonly string[];
  /** For the handle of each collider in the level, the place of its part. */
  readonly partOf: ReadonlyMap<number, number>;
}

function addLevel(plan: Plan, { api }: Instance, world: World, options: unknown): Pick<Scene, "parts" | "partOf"> {
  const level = plan.level ? plan.level(api, options) : {};
  if (!level || Object.getPrototypeOf(level) !== Object.prototype)
    refuse("level must give an object of named parts, as in { floor: ColliderDesc.ball(9), walls: [...] }.");
  const partOf = new Map<number, number>();
  Object.entries(level).forEach(([name, colliders], place) => {
    if (plan.tables.some((table) => table.name === name)) refuse(`level.${name} has a table's name. Rename the part.`);
    for (const description of colliderDescriptions(api, colliders, `level.${name}`))
      partOf.set(world.createCollider(description).handle, place);
  });
  return { parts: Object.keys(level), partOf };
}

/** A scene with the level and no bodies. Those follow from the tables. */
export function createScene(plan: Plan, options: unknown): Scene {
  const gravity = typeof plan.gravity === "function" ? plan.gravity(options) : plan.gravity;
  checkGravity(gravity, plan.space.dimensions);
  const instance = plan.space.instance();
  const world = new instance.api.World({ ...(gravity as Vector) });
  try {
    world.lengthUnit = plan.lengthUnit;
    world.numSolverIterations = plan.solverIterations;
    const level = addLevel(plan, instance, world, options);
    // Ray casts find a collider only after a step.
    world.step();
    return { instance, world, links: new Map(), pairs: new Pairs(), ...level };
  } catch (error) {
    instance.release(() => world.free());
    throw error;
  }
}
