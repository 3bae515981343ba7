// What some seeds add to their game: crates on Rapier, and a count that only the engine holds.
import { t } from "edgetick";
import { rapier } from "edgetick/rapier";
import { space } from "edgetick/rapier/2d";

const count = () => t.int(0, 1e6);

/** Adds the crates and their engine to a game's definition. */
export function withCrates(definition) {
  const ticks = definition.mode !== "turns";
  const crates = t.table({ ...space.fields(), kicks: count(), version: count() }, ticks ? { predict: "all" } : {});
  const state = { ...definition.state, crates };
  const engine = rapier({
    space,
    state,
    bodies: { crates: { colliders: ({ ColliderDesc }) => ColliderDesc.cuboid(0.5, 0.5) } },
    level: ({ ColliderDesc }) => ({ floor: ColliderDesc.cuboid(99, 1).setTranslation(0, -1) }),
  });
  return { ...definition, state, engine, ...(ticks && { physics: (_world, ctx) => ctx.engine.step(ctx.dt) }) };
}

/**
 * Call it in a command, before that may be refused. It throws if the engine has missed a kick that the fields have, or
 * kept one that they lack. Only a deploy may start a new engine.
 */
export function kickCrate(world, { engine }, version = 1) {
  if (!world.crates) return;
  if (world.crates.size < 3) world.crates.spawn({ position: { x: 0.3 * world.crates.size, y: 3 } });
  const [crate] = world.crates;
  if (crate.version !== version) Object.assign(crate, { version, kicks: 0 });
  const kicks = engine.body(crate).angularDamping();
  if (kicks !== crate.kicks) throw new Error(`The engine has ${kicks} kicks, and the fields have ${crate.kicks}.`);
  engine.body(crate).setAngularDamping(++crate.kicks);
  engine.applyImpulse(crate, { x: 0.1, y: 2 });
  engine.step(0.05);
}
