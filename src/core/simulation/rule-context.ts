import { fail } from "../errors.ts";
import type { Ending } from "../game/context.ts";
import type { Rules } from "../game/rules.ts";
import { indexOfName } from "../schema/layout.ts";
import { PAYLOAD, naming, packAt } from "../schema/pack.ts";
import { resultOf } from "./ranks.ts";
import { type State, clockRate } from "./state.ts";
import type { TimerQueue } from "./timer-queue.ts";

export type Draft = { -readonly [Part in keyof State]: State[Part] };

/** The parts of `ctx` that change the state of a tick in progress. */
export interface RuleActions {
  readonly after: (seconds: number, name: string, payload?: unknown) => void;
  readonly cancel: (name: string, matching?: unknown) => void;
  readonly collect: (name: string, round: { seconds: number; seats?: readonly number[] }) => void;
  readonly end: (ending?: Ending) => void;
}

/** `draft` and `timers` give those of the tick in progress. */
export function ruleActions(rules: Rules, draft: () => Draft, timers: () => TimerQueue): RuleActions {
  const { layout, teams } = rules.game;

  function duration(seconds: number, caller: string): number {
    if (!Number.isFinite(seconds)) fail("bad_value", `${caller} needs a number of seconds, not ${seconds}.`);
    // Never less than one unit, or a timer that sets itself would hang the tick.
    return Math.max(1, Math.ceil(seconds * clockRate(rules) - 1e-6));
  }

  return {
    after(seconds: number, name: string, given: unknown = {}): void {
      const index = indexOfName(layout.timers, name, "timers");
      const payload = packAt(layout.timers[index]!.type, given, PAYLOAD, name, "bad_value");
      timers().add([draft().clock + duration(seconds, "ctx.after"), index, payload]);
    },

    cancel(name: string, matching: unknown = {}): void {
      const index = indexOfName(layout.timers, name, "timers");
      naming(name, "bad_value", () => timers().cancel(index, layout.timers[index]!.type, matching));
    },

    collect(name: string, { seconds, seats }: { seconds: number; seats?: readonly number[] }): void {
      const state = draft();
      const command = indexOfName(layout.commands, name, "commands");
      if (!layout.commands[command]!.kit)
        fail("bad_value", `ctx.collect needs a sealed command, and "${name}" is not one.`);
      const span = duration(seconds, "ctx.collect");
      const asked = state.roster.map(({ seat }) => seat).filter((seat) => !seats || seats.includes(seat));
      const round = { round: ++state.roundCount, command, seats: asked, span, due: state.clock + span };
      // Opening a round again starts it afresh.
      const others = state.rounds.filter((open) => open.command !== command);
      state.rounds = [...others, { ...round, revealing: false, commits: [], reveals: [] }];
    },

    end(ending: Ending = {}): void {
      const state = draft();
      state.result ??= resultOf(state.roster, teams, ending);
    },
  };
}
