import { same } from "../codec/field-type.ts";
import { fail } from "../errors.ts";
import type { Ending } from "../game/context.ts";
import type { Rules } from "../game/rules.ts";
import { indexOfName } from "../schema/layout.ts";
import { PAYLOAD, type Plain, naming, overlay, pack, packAt, unpack } from "../schema/pack.ts";
import { resultOf } from "./ranks.ts";
import { type State, type Timer, clockRate } from "./state.ts";

/** Timers are copied when one is added, so their number must stay modest. */
const MAX_PENDING_TIMERS = 10_000;

export type Draft = { -readonly [Part in keyof State]: State[Part] };

/** The parts of `ctx` that change the state of a tick in progress. `draft` gives that state. */
export function ruleActions(rules: Rules, draft: () => Draft): Plain {
  const { layout, teams } = rules.game;

  function duration(seconds: number, caller: string): number {
    if (!Number.isFinite(seconds)) fail("bad_value", `${caller} needs a number of seconds, not ${seconds}.`);
    // Never less than one unit, or a timer that sets itself would hang the tick.
    return Math.max(1, Math.ceil(seconds * clockRate(rules) - 1e-6));
  }

  return {
    after(seconds: number, name: string, given: unknown = {}): void {
      const state = draft();
      const index = indexOfName(layout.timers, name, "timers");
      if (state.timers.length >= MAX_PENDING_TIMERS)
        fail("too_large", `Over ${MAX_PENDING_TIMERS} timers are pending.`);
      const payload = packAt(layout.timers[index]!.type, given, PAYLOAD, name, "bad_value");
      const timer: Timer = [state.clock + duration(seconds, "ctx.after"), index, payload];
      const timers = state.timers.slice();
      const later = timers.findIndex(([due]) => due > timer[0]);
      timers.splice(later < 0 ? timers.length : later, 0, timer);
      state.timers = timers;
    },

    cancel(name: string, matching: unknown = {}): void {
      const state = draft();
      const wanted = indexOfName(layout.timers, name, "timers");
      const { type } = layout.timers[wanted]!;
      // A payload matches when writing the given values over it changes nothing.
      const matches = ([, index, payload]: Timer): boolean =>
        index === wanted && same(payload, pack(type, overlay(type, unpack(type, payload) as Plain, matching), PAYLOAD));
      state.timers = naming(name, "bad_value", () => state.timers.filter((timer) => !matches(timer)));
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
