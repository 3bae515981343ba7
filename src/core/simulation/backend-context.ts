// The parts of `ctx` that reach beyond the simulation: calls, kicks, profiles and the host.
import { fail } from "../errors.ts";
import type { Rules } from "../game/rules.ts";
import { checkedPayload } from "../schema/backend-values.ts";
import { fitted } from "../schema/fit.ts";
import { indexOfName } from "../schema/layout.ts";
import type { Plain } from "../schema/pack.ts";
import { MAX_REASON_LENGTH } from "./ranks.ts";
import type { Draft } from "./rule-context.ts";
import { type TickRecord, entryOf } from "./state.ts";

/** Four for each seat of the largest match. More is a runaway loop. Commands count apart, or one player could use them all. */
const MAX_CALLS_A_TICK = 1024;
const NO_PROFILE: Plain = {};

export interface TickCall {
  readonly index: number;
  readonly payload: Plain;
  readonly seat: number | null;
  /** Whether `leave` made it. The seat is then still its old player's, though another may take it in this tick. */
  readonly isDuringLeave: boolean;
  /** The seat whose command made it. */
  readonly sender: number | null;
}

/** What a tick asks of the match around it. */
export interface Requests {
  readonly calls: TickCall[];
  readonly kicks: (readonly [seat: number, reason: string])[];
}

/** The tick in progress. */
export interface Running {
  draft(): Draft;
  record(): TickRecord;
  requests(): Requests;
  engine(): unknown;
  /** The name of the running hook, and the seat whose command it is for. */
  hook(): readonly [name: string, sender: number | null];
}

/** Stands for `ctx.profile` in each hook that has none. */
export function refuseProfile(): never {
  fail("bad_definition", "ctx.profile is only in join, leave and commands. In join, copy what you need to the world.");
}

export class BackendContext {
  /** The prototype of each `ctx`. These are getters, so that only a tick which reads one has to record or save it. */
  readonly inherited: object;
  readonly #rules: Rules;
  readonly #running: Running;

  constructor(rules: Rules, running: Running) {
    this.#rules = rules;
    this.#running = running;
    this.inherited = {
      get engine() {
        return running.engine();
      },
      get host() {
        const [draft, { host }] = [running.draft(), running.record()];
        if (host !== undefined && host !== (draft.host ?? null)) draft.host = host;
        return draft.host ?? null;
      },
      /** Each hook gets its own copy, so it may put a list of the profile in the world and change it there. */
      get profile() {
        const { seat } = this as Plain;
        // An answer's `ctx` has a seat too, but its player may have left.
        if (seat === undefined || "sent" in this) refuseProfile();
        const stored = running.draft().profiles?.find(([whose]) => whose === seat)?.[1] ?? NO_PROFILE;
        const value = Object.freeze(fitted(rules.backendLayout.profile, stored));
        Object.defineProperty(this, "profile", { value });
        return value;
      },
    };
  }

  readonly call = (name: string, given: unknown = {}, about?: { readonly seat: number }): void => {
    const declared = this.#rules.backendLayout.calls;
    const index = indexOfName(declared, name, "calls");
    const payload = checkedPayload(declared[index]!.type, given, name);
    const { calls } = this.#running.requests();
    const [hook, sender] = this.#running.hook();
    const isAlike = (call: TickCall): boolean => (call.sender === null) === (sender === null);
    if (calls.length >= MAX_CALLS_A_TICK && calls.filter(isAlike).length >= MAX_CALLS_A_TICK)
      fail("too_large", `Over ${MAX_CALLS_A_TICK} calls were made in one tick.`);
    // A call about nobody would lose what it carries, so a wrong seat is an error.
    if (about !== undefined && !entryOf(this.#running.draft().roster, about?.seat)) {
      const problem = Number.isInteger(about?.seat)
        ? `Seat ${about.seat} is empty: its player may have left`
        : `It got ${JSON.stringify(about)}`;
      fail("bad_value", `ctx.call("${name}") needs { seat } with a seat that is in ctx.roster. ${problem}.`);
    }
    calls.push({ index, payload, seat: about?.seat ?? null, isDuringLeave: hook === "leave", sender });
  };

  readonly kick = (seat: number, reason: unknown = "You were removed from this match."): void => {
    if (!Number.isInteger(seat)) fail("bad_value", `ctx.kick needs a seat's number, not ${JSON.stringify(seat)}.`);
    const { kicks } = this.#running.requests();
    const isLeaving = this.#running.hook()[0] === "leave" && this.#running.record().leaves!.includes(seat);
    if (entryOf(this.#running.draft().roster, seat) && !isLeaving && !kicks.some(([kicked]) => kicked === seat))
      kicks.push([seat, String(reason).slice(0, MAX_REASON_LENGTH)]);
  };

  /** Each rule that the record's answers and signals run, with its argument and what it adds to `ctx`. */
  *incoming({ answers = [], signals = [] }: TickRecord): Generator<["answers" | "signals", string, unknown, Plain]> {
    const layout = this.#rules.backendLayout;
    // A deploy may have removed a call while its answer was on the way.
    for (const [name, answer, sent, seat] of answers) {
      const call = layout.calls.find((one) => one.name === name);
      if (call?.answer)
        yield ["answers", name, answer && fitted(call.answer, answer), { sent: fitted(call.type, sent), seat }];
    }
    for (const [name, payload] of signals) {
      const signal = layout.signals.find((one) => one.name === name);
      if (signal) yield ["signals", name, fitted(signal.type, payload), {}];
    }
  }
}
