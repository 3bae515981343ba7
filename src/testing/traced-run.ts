// Runs one tick, and notes what each rule did in it.
import { EdgetickError } from "../core/errors.ts";
import type { Hook } from "../core/game/game.ts";
import type { Rules } from "../core/game/rules.ts";
import type { Simulation } from "../core/simulation/simulation.ts";
import type { State } from "../core/simulation/state.ts";
import type { Answer, Watched } from "./watched-globals.ts";

export type Work = (simulation: Simulation) => void;

/** One rule's use of one watched global, and how often it used it. */
export interface Use extends Watched {
  readonly rule: string;
  count: number;
}

/** What one run of a tick did: the world as each rule left it, the globals that they used, and what they threw. */
export interface Trace {
  readonly steps: [rule: string, world: string][];
  readonly uses: Use[];
  readonly threw: string | null;
  readonly state: State;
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
      definition: { ...game.definition, physics: wrap("physics", game.definition.physics) },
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

export class Tracer {
  #running: string | null = null;
  #run: (Pick<Trace, "steps" | "uses"> & { readonly simulation: Simulation; readonly answer: Answer }) | null = null;

  /** Only a rule's own use of a global counts: the library and the test runner may do as they like. */
  readonly answer: Answer = (watched, real) => {
    const [rule, run] = [this.#running, this.#run];
    if (!rule || !run) return real();
    const use = run.uses.find((one) => one.rule === rule && one.uses === watched.uses);
    if (use) use.count++;
    else run.uses.push({ ...watched, rule, count: 1 });
    return run.answer(watched, real);
  };

  /** The rules as a simulation must have them for `trace`. */
  watch(rules: Rules): Rules {
    return intercepted(rules, (rule, call) => {
      const outer = this.#running;
      this.#enter(rule);
      this.#running = rule;
      try {
        return call();
      } finally {
        this.#running = outer;
      }
    });
  }

  /** Runs `work`, with `answer` in place of the watched globals. */
  trace(simulation: Simulation, work: Work, answer: Answer): Trace {
    const { steps, uses } = (this.#run = { steps: [], uses: [], simulation, answer });
    let threw: string | null = null;
    try {
      work(simulation);
    } catch (error) {
      if (!(error instanceof EdgetickError && error.code === "rule_error")) throw error;
      threw = error.message;
    } finally {
      this.#run = null;
    }
    return { steps, uses, threw, state: simulation.state };
  }

  /** `move` is called for each entity, so a run of calls to one rule is one step. */
  #enter(rule: string): void {
    if (!this.#run) return;
    const { steps, simulation } = this.#run;
    const last = steps.at(-1);
    if (last?.[0] === rule) return;
    if (last) last[1] = JSON.stringify([simulation.live.objects, simulation.live.secret]);
    steps.push([rule, ""]);
  }
}
