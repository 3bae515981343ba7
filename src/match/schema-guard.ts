import { EdgetickError } from "../core/errors.ts";
import { InvalidValue, STATE, pack } from "../core/schema/pack.ts";
import type { Round } from "../core/simulation/sealed/round.ts";
import { refusalOf } from "../core/simulation/sealed/steps.ts";
import type { CommandGuard, Simulation } from "../core/simulation/simulation.ts";
import type { TickOutcome } from "../core/simulation/tick-outcome.ts";
import type { RecordedCommand, TickRecord } from "../core/simulation/state.ts";
import type { Captured } from "../core/world/tracking/tracked-world.ts";

/** A player can repeat an unfit command at will, so each command gets one line in this time. */
const LOG_EVERY_MS = 60_000;
/** It names no field and no value, since those may be hidden from the player. */
const REASON = "What this command writes does not fit the game's limits.";

type Cause = RecordedCommand | Round;

/** Whether a method of `ctx` or of a table threw this for a bad argument, or for one too many. */
function isUnfit(error: unknown): error is EdgetickError {
  return error instanceof EdgetickError && (error.code === "too_large" || error.code === "bad_value");
}

/**
 * Refuses a command whose own writes do not fit the schema, where they would otherwise end the match.
 *
 * A later rule of the tick may still correct a value, as when `step` trims a list. So a field is watched only once it has
 * failed a tick. That tick runs again, and from then on each command that was handed the field has it checked.
 */
export class SchemaGuard {
  readonly #simulation: Simulation;
  readonly #log: (line: string) => void;
  readonly #watched = new Set<object>();
  /** When each command was last logged, by its index. */
  readonly #loggedAtMs = new Map<number, number>();
  /** What the last run refused, each with its fault. */
  readonly #unfit = new Map<Cause, string>();
  #watchesAll = false;
  #hasRunRule = false;

  constructor(simulation: Simulation, log: (line: string) => void) {
    this.#simulation = simulation;
    this.#log = log;
  }

  /** As `Simulation.advance`. */
  advance(record: TickRecord, nowMs: number): TickOutcome {
    const edited = this.#captureEdits(record);
    this.#watchesAll = false;
    let outcome: TickOutcome;
    try {
      outcome = this.#run(record);
    } catch (error) {
      outcome = this.#runAgain(record, edited, error);
    }
    for (const [cause, fault] of this.#unfit) this.#report(cause, fault, nowMs);
    return outcome;
  }

  /** The record that repeats the last run with no guard, as replays and lockstep clients must. */
  repeatable(record: TickRecord): TickRecord {
    if (this.#unfit.size === 0) return record;
    const commands = (record.commands ?? []).filter((command) => !this.#unfit.has(command));
    for (const cause of this.#unfit.keys()) if ("round" in cause) commands.push(refusalOf(cause));
    return { ...record, commands };
  }

  #run(record: TickRecord): TickOutcome {
    if (this.#unfit.size > 0) this.#unfit.clear();
    this.#hasRunRule = false;
    return this.#simulation.advance(record, this.#guard);
  }

  /** Watches the field that failed. If that is no help, a rule may have thrown on a bad value, so it tries every field. */
  #runAgain(record: TickRecord, edited: Captured | null, firstError: unknown): TickOutcome {
    const simulation = this.#simulation;
    const { state, live, history } = simulation;
    const frames = history.frames.slice();
    let error = firstError;
    while (this.#hasRunRule && !this.#watchesAll) {
      const { failedField } = live;
      if (failedField && !this.#watched.has(failedField)) this.#watched.add(failedField);
      else this.#watchesAll = true;
      if (edited) live.load(edited);
      try {
        const outcome = this.#run(record);
        if (this.#unfit.size > 0) return outcome;
        // No command was at fault. The rules are not repeatable, so their first failure stands.
        simulation.load(state, frames);
        break;
      } catch (again) {
        error = again;
      }
    }
    throw error;
  }

  readonly #guard: CommandGuard = (cause, runRule) => {
    this.#hasRunRule = true;
    let fault: string | null;
    try {
      fault = runRule() ? this.#findFault() : null;
    } catch (error) {
      if (!isUnfit(error)) throw error;
      fault = error.message;
    }
    if (fault === null) return null;
    this.#unfit.set(cause, fault);
    return REASON;
  };

  /** It only reads the values. Rounding one now would make the tick differ from its replay. */
  #findFault(): string | null {
    let fault: string | null = null;
    if (this.#watched.size === 0 && !this.#watchesAll) return fault;
    this.#simulation.live.visitCommandFields((field, type, value, path) => {
      if (fault !== null || !(this.#watchesAll || this.#watched.has(field))) return;
      try {
        pack(type, value(), STATE);
      } catch (error) {
        if (!(error instanceof InvalidValue)) throw error;
        this.#watched.add(field);
        fault = `${path()}${error.path} ${error.message}.`;
      }
    });
    return fault;
  }

  /** A test may have edited the world since the last tick, and a second run must start from those edits too. */
  #captureEdits({ commands = [] }: TickRecord): Captured | null {
    const { live, state } = this.#simulation;
    if (!live.isExposed || commands.length + state.rounds.length === 0) return null;
    try {
      return live.capture();
    } catch {
      // The tick's own capture reports a bad edit.
      return null;
    }
  }

  #report(cause: Cause, fault: string, nowMs: number): void {
    const [index, what] = "round" in cause ? [cause.command, `round ${cause.round}`] : [cause[1], `seat ${cause[0]}`];
    if (nowMs - (this.#loggedAtMs.get(index) ?? -Infinity) < LOG_EVERY_MS) return;
    this.#loggedAtMs.set(index, nowMs);
    const { rules, state } = this.#simulation;
    this.#log(
      `${rules.game.name}: commands.${rules.game.layout.commands[index]!.name}() was refused for ${what} at tick ` +
        `${state.tick}: ${fault} Check for that in the rule. This is logged at most once a minute.`,
    );
  }
}
