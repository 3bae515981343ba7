import { EdgetickError } from "../core/errors.ts";
import { decodeReplay } from "../core/formats/replay-file.ts";
import { type Segment, shortHash } from "../core/formats/segment.ts";
import type { Hook } from "../core/game/game.ts";
import type { Rules } from "../core/game/rules.ts";
import { enter, openAt, recordsFor, rulesFor } from "../core/replay/rerun.ts";
import { Simulation } from "../core/simulation/simulation.ts";
import { hashState } from "../core/simulation/state-hash.ts";
import { type State, stateDifference } from "../core/simulation/state.ts";

export type Determinism =
  | { readonly ok: true; readonly ticks: number }
  | {
      readonly ok: false;
      readonly tick: number;
      /** Such as `"step"` or `"commands.build"`. Null when it could be one of several, which the message lists. */
      readonly rule: string | null;
      /** Such as `"Math.random"` or `"Date"`, or else `"state outside the world"`. */
      readonly uses: string;
      readonly message: string;
    };

type Fault = Extract<Determinism, { ok: false }>;

const OUTSIDE = "state outside the world";
/** The functions whose results ECMAScript leaves to the engine. */
const INEXACT =
  "acos acosh asin asinh atan atan2 atanh cbrt cos cosh exp expm1 hypot log log10 log1p log2 pow sin sinh tan tanh";

/** Runs `work` while every use of a forbidden global is reported, and puts the globals back whatever happens. */
function watchingGlobals<Out>(report: (uses: string, advice: string) => void, work: () => Out): Out {
  const restores: (() => void)[] = [];
  function watch(holder: object | undefined, name: string, uses: string, advice: string): void {
    const original: unknown = holder && Reflect.get(holder, name);
    if (!holder || typeof original !== "function") return;
    const own = Object.getOwnPropertyDescriptor(holder, name);
    const value = new Proxy(original, {
      apply: (target, self, args) => (report(uses, advice), Reflect.apply(target, self, args)),
      construct: (target, args, made) => (report(uses, advice), Reflect.construct(target, args, made)),
    });
    Object.defineProperty(holder, name, { value, configurable: true, writable: true });
    restores.push(() => (own ? Object.defineProperty(holder, name, own) : Reflect.deleteProperty(holder, name)));
  }
  try {
    const { performance, crypto } = globalThis as { performance?: object; crypto?: object };
    const [useRandom, useTime] = ["Use ctx.random.", "Use ctx.tick or ctx.time."];
    watch(Math, "random", "Math.random", useRandom);
    for (const name of ["getRandomValues", "randomUUID"]) watch(crypto, name, `crypto.${name}`, useRandom);
    for (const name of INEXACT.split(" "))
      watch(Math, name, `Math.${name}`, 'Its last bits differ between engines: use math from "edgetick".');
    watch(Date, "now", "Date", useTime);
    watch(globalThis, "Date", "Date", useTime);
    watch(performance, "now", "performance.now", useTime);
    return work();
  } finally {
    for (const restore of restores) restore();
  }
}

/** The same rules, with every hook that changes the world called through `around`. */
function intercepted(rules: Rules, around: (rule: string, run: () => unknown) => unknown): Rules {
  const { game, hooks } = rules;
  const wrap = (rule: string, hook: Hook | undefined): Hook | undefined =>
    hook && ((...args) => around(rule, () => hook(...args)));
  const wrapAll = (prefix: string, named: Readonly<Record<string, Hook | undefined>> = {}): Record<string, Hook> =>
    Object.fromEntries(Object.entries(named).map(([name, hook]) => [name, wrap(prefix + name, hook)!]));
  const { setup, start, join, leave, step, finish } = hooks;
  return {
    ...rules,
    game: {
      ...game,
      control: wrap("control", game.control),
      move: game.move.map((hook, index) => wrap(`move.${game.layout.tables[index]!.name}`, hook)),
    },
    hooks: {
      ...hooks,
      ...wrapAll("", { setup, start, join, leave, step, finish }),
      commands: wrapAll("commands.", hooks.commands),
      timers: wrapAll("timers.", hooks.timers),
      answers: wrapAll("answers.", hooks.answers),
      signals: wrapAll("signals.", hooks.signals),
    },
  };
}

/** What one run of a tick did: the world as each rule left it, and what it threw. */
interface Trace {
  readonly steps: [rule: string, world: string][];
  threw: string | null;
}

class Checker {
  ticks = 0;
  #running: string | null = null;
  #enter: (rule: string) => void = () => {};
  #use: { rule: string; uses: string; advice: string } | undefined;
  #kept!: Simulation;

  /** Only a rule's own use counts: the engine and the test runner may do as they like. */
  noteUse(uses: string, advice: string): void {
    if (this.#running) this.#use ??= { rule: this.#running, uses, advice };
  }

  checkSegment(given: Rules, segment: Segment): Fault | null {
    const { start, startTick, failure } = segment;
    if (start !== "previous") {
      const rules = intercepted(given, (rule, run) => this.#runRule(rule, run));
      this.#kept = openAt(rules, segment, undefined);
    }
    enter(this.#kept, segment);
    const records = recordsFor(this.#kept.rules, segment);
    const setupFault =
      start === "setup" && this.#checkTick(startTick, null, (simulation) => simulation.setUp(segment.givenSecret));
    if (setupFault) return setupFault;
    const failed = failure?.record;
    const checkFailed = (): Fault | null =>
      failed ? this.#checkTick(this.#kept.state.tick + 1, null, (simulation) => simulation.advance(failed)) : null;
    for (const [record, hash] of records) {
      const before = this.#kept.state;
      // The failed record ran before `finish`. If it now passes, the state that `finish` had is gone.
      const earlier = record.finish ? checkFailed() : null;
      if (earlier || this.#kept.state.tick !== before.tick) return earlier;
      const matches = (state: State): boolean => shortHash(hashState(state, segment.hashVersion, before)) === hash;
      const fault = this.#checkTick(this.#kept.state.tick + 1, matches, (simulation) => simulation.advance(record));
      if (fault) return fault;
      this.ticks++;
    }
    return records.at(-1)?.[0].finish ? null : checkFailed();
  }

  #runRule(rule: string, run: () => unknown): unknown {
    this.#enter(rule);
    this.#running = rule;
    try {
      return run();
    } finally {
      this.#running = null;
    }
  }

  #trace(simulation: Simulation, work: (simulation: Simulation) => void): Trace {
    const trace: Trace = { steps: [], threw: null };
    const noteWorld = (): void => {
      const step = trace.steps.at(-1);
      if (step) step[1] = JSON.stringify([simulation.live.objects, simulation.live.secret]);
    };
    // `move` is called for each entity, so a run of calls to one rule is one step.
    this.#enter = (rule) => {
      if (trace.steps.at(-1)?.[0] === rule) return;
      noteWorld();
      trace.steps.push([rule, ""]);
    };
    try {
      work(simulation);
    } catch (error) {
      if (!(error instanceof EdgetickError && error.code === "rule_error")) throw error;
      trace.threw = error.message;
    }
    return trace;
  }

  /** Runs a tick as the server did, on objects that it has kept, and again as a client that has just joined would. */
  #checkTick(
    tick: number,
    matchesRecord: ((state: State) => boolean) | null,
    work: (simulation: Simulation) => void,
  ): Fault | null {
    const kept = this.#kept;
    const fresh = new Simulation(kept.rules, kept.constants, kept.state, kept.history.frames);
    fresh.history.omitsGivenAway = kept.history.omitsGivenAway;
    const [first, second] = [this.#trace(kept, work), this.#trace(fresh, work)];
    fresh.engine?.free();
    const fault = (suspects: string[], uses: string, detail: string): Fault => {
      const rule = suspects.length === 1 ? suspects[0]! : null;
      const who = suspects.map((name) => `${name}()`).join(" or ") || "a rule";
      const message = `${kept.rules.game.name}: ${who} uses ${uses} at tick ${tick}. ${detail}`;
      return { ok: false, tick, rule, uses, message };
    };
    if (this.#use) return fault([this.#use.rule], this.#use.uses, this.#use.advice);

    const ran = [...new Set(first.steps.map(([rule]) => rule))];
    const advice = "Keep everything that outlives a tick in the game's state.";
    const field = stateDifference(kept.rules, kept.state, fresh.state);
    if (first.threw !== second.threw)
      return fault(ran, OUTSIDE, `One of two runs from the same frame threw: ${first.threw ?? second.threw} ${advice}`);
    if (field) {
      // The last step has no note of its own: if all before it agree, it is the one.
      const step = first.steps.find(([, world], index) => world !== second.steps[index]?.[1]) ?? first.steps.at(-1);
      const suspects = field.startsWith("(") || !step ? ran : [step[0]];
      return fault(suspects, OUTSIDE, `Two runs from the same frame differ in ${field}. ${advice}`);
    }
    if (!matchesRecord || (!first.threw && matchesRecord(kept.state))) return null;
    const seen = first.threw
      ? `It threw, which it did not when recorded: ${first.threw}`
      : "It differs from the record.";
    return fault(ran, OUTSIDE, `${seen} ${advice} If the rules have changed since, record the match again.`);
  }
}

/**
 * Re-runs each tick of a replay from its frame, and names the first rule that uses `Math.random`, `Date`,
 * `performance.now`, an engine-dependent `Math` function or state outside the world.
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
  return watchingGlobals(
    (uses, advice) => checker.noteUse(uses, advice),
    () => {
      for (const segment of segments) {
        const fault = checker.checkSegment(rulesFor(rules, segment), segment);
        if (fault) return fault;
      }
      return { ok: true, ticks: checker.ticks };
    },
  );
}
