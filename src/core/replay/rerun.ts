// What verifying and playing a replay have in common.
import { EdgetickError, fail } from "../errors.ts";
import { wasWrittenBy } from "../formats/definition.ts";
import { reading } from "../formats/envelope.ts";
import { REPLAY_FORMAT, replayRecordsOf } from "../formats/replay-file.ts";
import type { HashedRecord, Segment } from "../formats/segment.ts";
import { applyPatch } from "../formats/state-patch.ts";
import type { Bulk, Patch } from "../formats/stored-segment.ts";
import type { Rules } from "../game/rules.ts";
import { Simulation } from "../simulation/simulation.ts";
import { type State, initialState } from "../simulation/state.ts";
import type { Frame, TickFrame } from "../world/frame.ts";
import { checkOptions, checkRecordValues, checkStateValues } from "./check-values.ts";

export function rulesFor(given: Rules | readonly Rules[], { definition, startTick }: Segment): Rules {
  const all = [given].flat();
  if (!all.every((rules) => rules?.hooks)) fail("wrong_rules", "Pass the result of defineRules, not of defineGame.");
  const found = all.find((rules) => wasWrittenBy(definition, rules));
  if (found) return found;
  const sameNumber = all.some(({ game }) => game.name === definition.game && game.version === definition.version);
  const offered = sameNumber
    ? "rules of that version with other fields"
    : all.map(({ game }) => `${game.name} version ${game.version}`).join(", ");
  throw new EdgetickError(
    "wrong_rules",
    `From tick ${startTick}, this replay needs the rules of ${definition.game} version ${definition.version}, and was given ${offered}. ` +
      "Pass a list with the rules of every version that it was played under.",
    { cause: { game: definition.game, version: definition.version } },
  );
}

/** A segment's records, which these rules can run. It throws `"bad_replay"`. */
export function recordsFor(rules: Rules, segment: Segment): HashedRecord[] {
  const records = replayRecordsOf(segment);
  for (const [record] of records) checkRecordValues(rules, record);
  if (segment.failure?.record) checkRecordValues(rules, segment.failure.record);
  return records;
}

/** Has a simulation run a segment's records as the release that recorded them did. Hash 1 is the first release's. */
export function enter(simulation: Simulation, { hashVersion }: Segment): Simulation {
  simulation.history.omitsGivenAway = hashVersion === 1;
  return simulation;
}

/** The frames that `ctx.rewind` can reach from a state, oldest first. `earlier` is as in a cut. */
export function historyFrom(rules: Rules, state: State, earlier: readonly Patch[] = []): TickFrame[] {
  const history: TickFrame[] = [{ tick: state.tick, frame: state.frame }];
  for (const patch of earlier) {
    const { tick, frame: later } = history[0]!;
    const frame = reading(REPLAY_FORMAT, () => {
      const patched = applyPatch([[], [], ...later] as Bulk, patch).slice(2) as unknown as Frame;
      return checkStateValues(rules, { ...state, frame: patched }).frame;
    });
    history.unshift({ tick: tick - 1, frame });
  }
  return history;
}

/** A simulation that holds the state before a segment, in which `setup` has not run. It throws `"bad_replay"`. */
export function openAt(rules: Rules, segment: Segment, previous: Segment | undefined): Simulation {
  const { start, constants, startTick } = segment;
  const stored =
    start === "previous" ? (previous?.state ?? fail("bad_replay", "The replay has lost its start.")) : start;
  const state = stored === "setup" ? initialState(rules, startTick) : stored === "gap" ? segment.state : stored;
  checkOptions(rules, constants);
  checkStateValues(rules, state);
  return enter(new Simulation(rules, constants, state, historyFrom(rules, state, segment.cut?.earlier)), segment);
}

/** A simulation at the start of a segment. It throws `"rule_error"` if `setup` does. */
export function startOf(rules: Rules, segment: Segment, previous: Segment | undefined): Simulation {
  const simulation = openAt(rules, segment, previous);
  // The first release, whose hash this is, compared everything. Rules that kept an entity must replay as they ran.
  if (segment.hashVersion === 1) simulation.live.expose();
  if (segment.start === "setup") simulation.setUp(segment.givenSecret);
  return simulation;
}
