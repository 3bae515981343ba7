import type { Packed } from "../codec/field-type.ts";
import type { Result, RosterEntry } from "../game/context.ts";
import type { Rules } from "../game/rules.ts";
import type { Plain } from "../schema/pack.ts";
import { type Frame, type Row, frameDifference, initialFrame, initialRow, rowDifference } from "../world/frame.ts";
import type { EngineState } from "./engine-keeper.ts";
import type { Round } from "./sealed/round.ts";

export type Timer = readonly [due: number, index: number, payload: Packed];

/** Everything that outlives a tick. It is never changed, so keeping one is a checkpoint. */
export interface State {
  readonly tick: number;
  /** Play so far, in units of `clockRate`. */
  readonly clock: number;
  readonly started: boolean;
  readonly nextId: number;
  /** The position of the rules' generator. */
  readonly draws: number;
  readonly frame: Frame;
  readonly secret: Row;
  /** In the order that they will run. */
  readonly timers: readonly Timer[];
  readonly roster: readonly RosterEntry[];
  /** The held input of each seat; null for a neutral one. */
  readonly inputs: readonly Packed[];
  readonly rounds: readonly Round[];
  readonly roundCount: number;
  readonly result: Result | null;
  /** The profile of each seat that was given one. They are plain values, so that they outlast a change to their fields. */
  readonly profiles?: readonly RecordedProfile[] | undefined;
  /** The host's seat when a rule last asked for it. */
  readonly host?: number | null | undefined;
  /** Absent until a rule has used an engine that can be saved. It is in no hash, since the fields show its effects. */
  readonly engine?: EngineState | undefined;
}

/** The values that stay the same for a whole match. */
export interface Constants {
  readonly id: string;
  readonly key: readonly number[];
  readonly options: Packed;
}

export type RecordedCommand = readonly [seat: number, index: number, payload: Packed];
/** `values` is null when they did not change. `lateTicks` is how long a press waited. */
export type RecordedInput = readonly [seat: number, values: Packed, presses: number, lateTicks: number];
export type RecordedRewind = readonly [seat: number, sixteenths: number];
export type RecordedProfile = readonly [seat: number, profile: Plain];
export type RecordedAnswer = readonly [call: string, answer: Plain | null, sent: Plain, seat: number | null];
export type RecordedSignal = readonly [name: string, payload: Plain];

/** Everything from outside that one tick depends on. Empty parts are left out. */
export interface TickRecord {
  /** In units of `clockRate`. It is 0 in the waiting room. */
  readonly elapsed: number;
  readonly leaves?: readonly number[];
  /** New and changed entries. One for an empty seat is a join. */
  readonly roster?: readonly RosterEntry[];
  readonly start?: boolean;
  readonly commands?: readonly RecordedCommand[];
  readonly inputs?: readonly RecordedInput[];
  readonly rewinds?: readonly RecordedRewind[];
  /** Of the seats that join. */
  readonly profiles?: readonly RecordedProfile[] | undefined;
  readonly answers?: readonly RecordedAnswer[] | undefined;
  readonly signals?: readonly RecordedSignal[] | undefined;
  /** It is recorded only when a rule asks for it, and it has changed. */
  readonly host?: number | null | undefined;
  /** The match has ended with this result. The tick runs `finish`, and nothing else. */
  readonly finish?: Result | undefined;
}

/** View times travel and are recorded in sixteenths of a tick. */
export const VIEW_STEPS = 16;

/** Clock units a second. Turns are not evenly spaced, so they count milliseconds. */
export function clockRate({ game }: Rules): number {
  return game.mode === "turns" ? 1000 : game.tickRate;
}

/** A roster is in seat order and usually has no gaps, so an entry is mostly at its own number. */
export function entryOf(roster: readonly RosterEntry[], seat: number): RosterEntry | undefined {
  return roster[seat]?.seat === seat ? roster[seat] : roster.find((entry) => entry.seat === seat);
}

export function initialState(rules: Rules, tick: number): State {
  return {
    tick,
    clock: 0,
    started: false,
    nextId: 1,
    draws: 0,
    frame: initialFrame(rules.game.layout.tables),
    secret: initialRow(rules.secret),
    timers: [],
    roster: [],
    inputs: [],
    rounds: [],
    roundCount: 0,
    result: null,
  };
}

/** Names the first field in which two states differ, or failing that the other part that does. */
export function stateDifference(rules: Rules, a: State, b: State): string | null {
  const path =
    frameDifference(rules.game.layout.tables, a.frame, b.frame) ?? rowDifference(rules.secret, a.secret, b.secret);
  if (path) return path;
  const parts = {
    timers: "timers",
    draws: "random draws",
    nextId: "next id",
    rounds: "sealed rounds",
    result: "result",
  };
  for (const [part, name] of Object.entries(parts) as [keyof State, string][]) {
    if (JSON.stringify(a[part]) !== JSON.stringify(b[part])) return `(${name})`;
  }
  return null;
}
