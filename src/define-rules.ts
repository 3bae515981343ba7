// `defineRules` sits above the core's layers because it attaches LockstepReplica to the rules.
// So only a page that imports its rules bundles the simulation.
import { checkBackendRules, checkRules } from "./core/game/check-rules.ts";
import { checkTopology } from "./core/game/check-topology.ts";
import type { Schema } from "./core/game/definition.ts";
import { type Game, defineGame } from "./core/game/game.ts";
import type { Hooks, RuleHooks, Rules } from "./core/game/rules.ts";
import { refuseUnknownSettings } from "./core/game/unknown-settings.ts";
import { LockstepReplica } from "./core/protocol/lockstep/lockstep-replica.ts";
import { compileBackendLayout } from "./core/schema/backend-layout.ts";
import { compileStruct, need } from "./core/schema/check-fields.ts";
import type { Shape, Value } from "./core/schema/fields.ts";
import { tableOf } from "./core/schema/layout.ts";

/**
 * Gives a game its authoritative rules. The Worker imports them; a page does only for lockstep and replays.
 *
 * @example
 * const rules = defineRules(game, {
 *   join(world, ctx) {
 *     world.players.spawn({ x: 100 }, { owner: ctx.seat });
 *   },
 * });
 */
export function defineRules<S extends Schema, Secret extends Shape = {}>(
  game: Game<S>,
  definition: { readonly secret?: Secret } & RuleHooks<NoInfer<Game<S>>, NoInfer<Value<Secret>>>,
): Rules<S, Value<Secret>> {
  const hooks = definition as Hooks;
  checkRules(game, hooks);
  const secret = tableOf("secret", compileStruct(definition.secret, `${game.name}: secret`));
  const backendLayout = compileBackendLayout(game.name, game.definition);
  checkBackendRules(game, hooks, backendLayout);
  checkTopology(game, hooks, backendLayout);
  const rules = { game, hooks, secret, backendLayout, LockstepReplica };
  return rules;
}

/**
 * The same game under another name and topology, so that one Worker can offer both. It has matches, lists and replays of
 * its own.
 *
 * @example
 * const casual = defineVariant(rules, { name: "coins-casual", topology: "player" });
 * createServer({ games: [rules, casual] });
 */
export function defineVariant<S extends Schema, Secret>(
  rules: Rules<S, Secret>,
  changes: { readonly name: string; readonly topology: "edge" | "player" | "mesh" },
): Rules<S, Secret> {
  need(rules?.hooks, "defineVariant", "needs the result of defineRules as its first argument");
  const { game, hooks } = rules;
  const at = `${game.name}: defineVariant`;
  need(changes?.name && changes.name !== game.name, at, `needs a name of its own, such as "${game.name}-casual"`);
  refuseUnknownSettings("bad_definition", changes, ["name", "topology"], (key) => `${at} cannot change ${key}`);
  const { name, topology } = changes;
  const renamed = defineGame({ ...game.definition, name } as never);
  return defineRules(renamed, { ...hooks, topology } as never) as unknown as Rules<S, Secret>;
}
