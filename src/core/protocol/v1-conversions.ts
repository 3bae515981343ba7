// Converts between the in-memory types and version 1's. A tree holds an object's keys in order, so each `...ToV1` names
// every key in the released order, and a field that is added in memory cannot reach the bytes.
// They run on every write, so frames, rows and other tuples are shared, never copied.
import type { Result, RosterEntry } from "../game/context.ts";
import type { Round } from "../simulation/sealed/round.ts";
import type { Constants, State, TickRecord } from "../simulation/state.ts";
import type { ConstantsV1, RecordV1, ResultV1, RosterEntryV1, RoundV1, StateV1 } from "./v1-types.ts";

export function constantsToV1({ id, key, options }: Constants): ConstantsV1 {
  return { id, key, options };
}

export function constantsFromV1({ id, key, options }: ConstantsV1): Constants {
  return { id, key, options };
}

function rosterEntryToV1({ seat, name, team, bot, connected }: RosterEntry): RosterEntryV1 {
  return { seat, name, team, bot, connected };
}

function rosterEntryFromV1({ seat, name, team, bot, connected }: RosterEntryV1): RosterEntry {
  return { seat, name, team, bot, connected };
}

export function roundToV1({ round, command, seats, span, due, revealing, commits, reveals }: Round): RoundV1 {
  return { round, command, seats, span, due, revealing, commits, reveals };
}

export function roundFromV1({ round, command, seats, span, due, revealing, commits, reveals }: RoundV1): Round {
  return { round, command, seats, span, due, revealing, commits, reveals };
}

export function resultToV1({ outcome, reason, ranks }: Result): ResultV1 {
  return { outcome, reason, ranks: ranks.map(({ seat, name, team, bot, rank }) => ({ seat, name, team, bot, rank })) };
}

export function resultFromV1({ outcome, reason, ranks }: ResultV1): Result {
  return { outcome, reason, ranks: ranks.map(({ seat, name, team, bot, rank }) => ({ seat, name, team, bot, rank })) };
}

export function stateToV1(state: State): StateV1 {
  return {
    tick: state.tick,
    clock: state.clock,
    started: state.started,
    nextId: state.nextId,
    draws: state.draws,
    frame: state.frame,
    secret: state.secret,
    timers: state.timers,
    roster: state.roster.map(rosterEntryToV1),
    inputs: state.inputs,
    rounds: state.rounds.map(roundToV1),
    roundCount: state.roundCount,
    result: state.result && resultToV1(state.result),
    profiles: state.profiles,
    host: state.host,
    engine: state.engine?.bytes,
  };
}

export function stateFromV1(v1: StateV1): State {
  return {
    tick: v1.tick,
    clock: v1.clock,
    started: v1.started,
    nextId: v1.nextId,
    draws: v1.draws,
    frame: v1.frame,
    secret: v1.secret,
    timers: v1.timers,
    roster: v1.roster.map(rosterEntryFromV1),
    inputs: v1.inputs,
    rounds: v1.rounds.map(roundFromV1),
    roundCount: v1.roundCount,
    result: v1.result && resultFromV1(v1.result),
    profiles: v1.profiles,
    host: v1.host,
    ...(v1.engine !== undefined && { engine: { bytes: v1.engine } }),
  };
}

/** A part that is absent stays undefined, and a tree leaves such a key out. */
export function recordToV1(record: TickRecord): RecordV1 {
  const { elapsed, leaves, start, commands, inputs, rewinds, profiles, answers, signals, host } = record;
  const [roster, finish] = [record.roster?.map(rosterEntryToV1), record.finish && resultToV1(record.finish)];
  return { elapsed, leaves, roster, start, commands, inputs, rewinds, profiles, answers, signals, host, finish };
}

export function recordFromV1(v1: RecordV1): TickRecord {
  const { elapsed, leaves, start, commands, inputs, rewinds, profiles, answers, signals, host } = v1;
  const [roster, finish] = [v1.roster?.map(rosterEntryFromV1), v1.finish && resultFromV1(v1.finish)];
  return { elapsed, leaves, roster, start, commands, inputs, rewinds, profiles, answers, signals, host, finish };
}
