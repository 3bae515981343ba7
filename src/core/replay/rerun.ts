// What verifying and playing a replay have in common.
import { fail } from "../errors.ts";
import { wasWrittenBy } from "../formats/definition.ts";
import type { Segment } from "../formats/segment.ts";
import type { Rules } from "../game/rules.ts";
import { Simulation } from "../simulation/simulation.ts";
import { initialState } from "../simulation/state.ts";

export function rulesFor(given: Rules | readonly Rules[], { definition, startTick }: Segment): Rules {
  const all = [given].flat();
  if (!all.every((rules) => rules?.hooks)) fail("wrong_rules", "Pass the result of defineRules, not of defineGame.");
  const found = all.find((rules) => wasWrittenBy(definition, rules));
  if (found) return found;
  const sameNumber = all.some(({ game }) => game.name === definition.game && game.version === definition.version);
  const offered = sameNumber
    ? "rules of that version with other fields"
    : all.map(({ game }) => `${game.name} version ${game.version}`).join(", ");
  return fail(
    "wrong_rules",
    `From tick ${startTick}, this replay needs the rules of ${definition.game} version ${definition.version}, and was given ${offered}. ` +
      "Pass a list with the rules of every version that it was played under.",
  );
}

/** A simulation at the start of a segment. It throws `"rule_error"` if `setup` does. */
export function startOf(rules: Rules, segment: Segment, previous: Segment | undefined): Simulation {
  const { start, constants, startTick } = segment;
  const stored =
    start === "previous" ? (previous?.state ?? fail("bad_replay", "The replay has lost its start.")) : start;
  const state = stored === "setup" ? initialState(rules, startTick) : stored === "gap" ? segment.state : stored;
  const simulation = new Simulation(rules, constants, state);
  // The first release, whose hash this is, compared everything. Rules that kept an entity must replay as they ran.
  if (segment.hashVersion === 1) simulation.live.expose();
  if (start === "setup") simulation.setUp();
  return simulation;
}
