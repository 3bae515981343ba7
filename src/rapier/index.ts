// edgetick/rapier: binds tables to Rapier's bodies. The package itself comes in with `space`, from ./2d or ./3d.
import type { BindingHooks, EngineHooks } from "../core/game/engine.ts";
import type { Shape, StateShape } from "../core/schema/fields.ts";
import { BoundWorld } from "./engine.ts";
import { checkFits, compilePlan } from "./plan.ts";
import { restoreScene } from "./scene-bytes.ts";
import { createScene } from "./scene.ts";
import type { RapierDefinition, RapierEngine, SpaceTypes } from "./types.ts";

export type { BodyDeclaration, Contact, RapierEngine, RayHit, Space } from "./types.ts";

/**
 * Makes a game's `engine`: a Rapier world with one body for each entity of the tables in `bodies`.
 *
 * @example
 * import { space } from "edgetick/rapier/3d";
 * const state = { balls: t.table(space.fields(), { predict: "all" }) };
 * const engine = rapier({
 *   space,
 *   state,
 *   bodies: { balls: { colliders: ({ ColliderDesc }) => ColliderDesc.ball(0.5) } },
 *   level: ({ ColliderDesc }) => ({ floor: ColliderDesc.cuboid(20, 0.5, 20) }),
 * });
 * const game = defineGame({ name, seats, state, engine, physics: (world, ctx) => ctx.engine.step(ctx.dt) });
 */
export function rapier<
  T extends SpaceTypes,
  State extends StateShape,
  Bound extends string,
  Settings extends Shape = {},
  Part extends string = never,
>(definition: RapierDefinition<T, State, Settings, Bound, Part>): EngineHooks<RapierEngine<T, State, Bound, Part>> {
  const plan = compilePlan(definition);
  const hooks: BindingHooks<BoundWorld> = {
    create: ({ options }, slots) => new BoundWorld(plan, createScene(plan, options), slots!, options),
    restore: (bytes, { options }, slots) =>
      new BoundWorld(plan, restoreScene(plan, bytes) ?? createScene(plan, options), slots!, options),
    save: (engine) => engine.save(),
    dispose: (engine) => engine.dispose(),
    reset: (engine, _, client) => engine.reset(client!),
    // The level and the colliders are in the bytes, and the deploy may have changed them.
    isRemadeByDeploy: true,
    check: (game) => checkFits(definition, game),
  };
  return hooks as never;
}
