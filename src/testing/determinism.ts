import { EdgetickError } from "../core/errors.ts";
import { decodeReplay } from "../core/formats/replay-file.ts";
import { type Segment, shortHash } from "../core/formats/segment.ts";
import type { Rules } from "../core/game/rules.ts";
import { enter, openAt, recordsFor, rulesFor } from "../core/replay/rerun.ts";
import { Simulation } from "../core/simulation/simulation.ts";
import { hashState } from "../core/simulation/state-hash.ts";
import { type State, stateDifference } from "../core/simulation/state.ts";
import { type Trace, Tracer, type Work } from "./traced-run.ts";
import { type Answer, SKEW_STEPS_MS, Tape, watchingGlobals, withSkewedClock } from "./watched-globals.ts";

/** One rule's use of one thing that does not repeat, at the first tick where it shows. */
export interface DeterminismFinding {
  readonly tick: number;
  /** Such as `"step"` or `"commands.build"`. Null when it could be one of several, which the message lists. */
  readonly rule: string | null;
  /** Such as `"Math.random"` or `"Date"`, or else `"state outside the world"` or `"state outside engine.save"`. */
  readonly uses: string;
  readonly message: string;
}

/** A failure has the fields of its first finding, and a `message` with a line for each. */
export type Determinism =
  | { readonly ok: true; readonly ticks: number }
  | (DeterminismFinding & { readonly ok: false; readonly findings: readonly DeterminismFinding[] });

const OUTSIDE = "state outside the world";
const UNSAVED = "state outside engine.save";
const KEEP_IN_STATE = "Keep everything that outlives a tick in the game's state.";
/** Names the second run of each tick. The others are named by a clock and its skew. */
const REPEAT = "";

interface Difference {
  readonly suspects: string[];
  readonly detail: string;
}

function rulesOf({ steps }: Trace): string[] {
  return [...new Set(steps.map(([rule]) => rule))];
}

function differenceOf(rules: Rules, first: Trace, second: Trace): Difference | null {
  if (first.threw !== second.threw)
    return {
      suspects: rulesOf(first),
      detail: `One of two runs from the same frame threw: ${first.threw ?? second.threw}`,
    };
  const field = stateDifference(rules, first.state, second.state);
  if (!field) return null;
  // The last step has no note of its own: if all before it agree, it is the one.
  const step = first.steps.find(([, world], index) => world !== second.steps[index]?.[1]) ?? first.steps.at(-1);
  const suspects = field.startsWith("(") || !step ? rulesOf(first) : [step[0]];
  return { suspects, detail: `Two runs from the same frame differ in ${field}.` };
}

class Checker {
  ticks = 0;
  readonly tracer = new Tracer();
  readonly findings: DeterminismFinding[] = [];
  #kept: Simulation | undefined;
  /** False once the run has left the recorded one, whose hashes then say nothing. */
  #isOnRecord = true;
  /** Whether the tick being checked has a finding that can change the state, even one that is already listed. */
  #isExplained = false;
  /**
   * By run, the engine's bytes after that run's last tick. Each run carries on from its own, so that a fault which has
   * so far changed only the engine shows when it reaches a field.
   */
  readonly #engines = new Map<string, State["engine"]>();
  /** The clocks that seem only to time the work. With an engine, one reading can matter in any later tick. */
  readonly #timers = new Set<string>();

  checkSegment(given: Rules, segment: Segment): void {
    const { start, startTick, failure } = segment;
    if (start !== "previous") {
      this.close();
      this.#kept = openAt(this.tracer.watch(given), segment, undefined);
      this.#isOnRecord = true;
    }
    const kept = enter(this.#kept!, segment);
    const records = recordsFor(kept.rules, segment);
    if (start === "setup") this.#checkTick(startTick, null, (simulation) => simulation.setUp(segment.givenSecret));
    const failed = failure?.record;
    const checkFailed = (): void => {
      if (failed) this.#checkTick(kept.state.tick + 1, null, (simulation) => simulation.advance(failed));
    };
    for (const [record, hash] of records) {
      const before = kept.state;
      // The failed record ran before `finish`. If it now passes, the state that `finish` had is gone.
      if (record.finish) checkFailed();
      if (kept.state.tick !== before.tick) return;
      const matches = (state: State): boolean => shortHash(hashState(state, segment.hashVersion, before)) === hash;
      this.#checkTick(before.tick + 1, matches, (simulation) => simulation.advance(record));
      this.ticks++;
    }
    if (!records.at(-1)?.[0].finish) checkFailed();
  }

  close(): void {
    this.#kept?.engine?.free();
    this.#engines.clear();
  }

  /**
   * Runs a tick as the server did, on objects that it has kept, and again as a client that has just joined would, with
   * the same answers from the globals. Then it runs once for each clock that only seems to time the work, with it skewed.
   */
  #checkTick(tick: number, matchesRecord: ((state: State) => boolean) | null, work: Work): void {
    const kept = this.#kept!;
    const { rules, state } = kept;
    const frames = kept.history.frames.slice();
    const { engine: hooks } = rules.game.definition;
    const startEngine = this.#engines.get(REPEAT) ?? (state.engine && { bytes: state.engine.bytes });
    const rerun = (name: string, answer: Answer, engine = startEngine): Trace => {
      const fresh = new Simulation(rules, kept.constants, { ...state, engine }, frames);
      fresh.history.omitsGivenAway = kept.history.omitsGivenAway;
      try {
        const trace = this.tracer.trace(fresh, work, answer);
        if (hooks?.save) this.#engines.set(name, trace.state.engine && { bytes: trace.state.engine.bytes });
        return trace;
      } finally {
        fresh.engine?.free();
      }
    };
    this.#isExplained = false;

    const tape = new Tape();
    const first = this.tracer.trace(kept, work, tape.record);
    if (!hooks) this.#timers.clear();
    for (const { rule, uses, advice, kind, count } of first.uses) {
      // Timing takes a reading before and one after, which an engine may take in different rules.
      if (kind === "clock" && (hooks || count > 1)) this.#timers.add(uses);
      else this.#report(tick, [rule], uses, advice);
    }

    const second = rerun(REPEAT, tape.replay());
    for (const uses of this.#timers) {
      for (const stepMs of SKEW_STEPS_MS) {
        const name = `${uses} ${stepMs}`;
        const skewed = rerun(name, withSkewedClock(tape.replay(), uses, stepMs, tick), this.#engines.get(name));
        const change = differenceOf(rules, second, skewed);
        // A plain run that differs too shows state outside the world, which is no fault of the clock's.
        if (change && !differenceOf(rules, second, rerun(name, tape.replay())))
          this.#report(tick, change.suspects, uses, `It reaches the state. ${change.detail} Use ctx.tick or ctx.time.`);
        if (this.findings.some((finding) => finding.uses === uses)) break;
      }
    }

    const change = differenceOf(rules, first, second);
    if (change) {
      const isUnsaved = hooks?.save && !differenceOf(rules, second, rerun(REPEAT, tape.replay()));
      const advice = isUnsaved
        ? `One had a restored engine, and restore must give back all that a later tick depends on. If it does: ${KEEP_IN_STATE}`
        : KEEP_IN_STATE;
      this.#report(tick, change.suspects, isUnsaved ? UNSAVED : OUTSIDE, `${change.detail} ${advice}`);
      this.#engines.clear();
    }

    if (!this.#isOnRecord || !matchesRecord || (!first.threw && matchesRecord(kept.state))) return;
    this.#isOnRecord = false;
    // What went into an engine can reach the fields many ticks later.
    if (this.#isExplained || (hooks && this.findings.length > 0)) return;
    const seen = first.threw
      ? `It threw, which it did not when recorded: ${first.threw}`
      : "It differs from the record.";
    this.#report(
      tick,
      rulesOf(first),
      OUTSIDE,
      `${seen} ${KEEP_IN_STATE} If the rules have changed since, record the match again.`,
    );
  }

  #report(tick: number, suspects: readonly string[], uses: string, detail: string): void {
    this.#isExplained = true;
    const rule = suspects.length === 1 ? suspects[0]! : null;
    if (this.findings.some((known) => known.rule === rule && known.uses === uses)) return;
    const who = suspects.map((name) => `${name}()`).join(" or ") || "a rule";
    const message = `${this.#kept!.rules.game.name}: ${who} uses ${uses} at tick ${tick}. ${detail}`;
    this.findings.push({ tick, rule, uses, message });
  }
}

/**
 * Re-runs each tick of a replay from its frame, and names every rule that uses `Math.random`, `Date`,
 * `performance.now`, an engine-dependent `Math` function, or state outside the world and the engine's saved bytes.
 * A clock that only times the work passes, as long as the state is the same whatever it says.
 *
 * It sees only the code that the replay runs. It cannot see the `**` operator, which also differs between engines,
 * nor a function that was copied beforehand, as in `const { sin } = Math`. It throws as `verifyReplay` does.
 *
 * @example
 * expect(checkDeterminism(rules, sim.replay())).toMatchObject({ ok: true });
 */
export function checkDeterminism(rules: Rules | readonly Rules[], bytes: Uint8Array | ArrayBuffer): Determinism {
  const segments = decodeReplay(bytes);
  if (segments[0]!.start === "previous") throw new EdgetickError("bad_replay", "The replay has lost its start.");
  const checker = new Checker();
  try {
    watchingGlobals(checker.tracer.answer, () => {
      for (const segment of segments) checker.checkSegment(rulesFor(rules, segment), segment);
    });
  } finally {
    checker.close();
  }
  const { findings, ticks } = checker;
  if (!findings[0]) return { ok: true, ticks };
  const failure = {
    ok: false,
    ...findings[0],
    message: findings.map(({ message }) => message).join("\n"),
    findings,
  } as const;
  // It is not enumerable, so that a test which compares the whole result with `toEqual` need not know of it.
  return Object.defineProperty(failure, "findings", { enumerable: false });
}
