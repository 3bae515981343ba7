// Checks the shape of what a replay holds. A checksum shows only that the file is as someone wrote it.
// replay/check-values.ts checks the values, which takes the rules.
import { MAX_SEAT_NUMBER } from "../codec/field-type.ts";
import { fail } from "../errors.ts";
import type { State } from "../simulation/state.ts";
import type { HashedRecord, Segment } from "./segment.ts";
import * as is from "./shapes.ts";

/** The longest rewind at the highest tick rate, and a few frames to blend. */
const MAX_EARLIER_FRAMES = 128 + 4;

const isSeat = is.between(0, MAX_SEAT_NUMBER);

const PLAYER = { seat: isSeat, name: is.text, team: is.optional(is.text), bot: is.flag };
const isRoster = is.listOf(is.objectOf({ ...PLAYER, connected: is.flag }));
export const isResult = is.objectOf({
  outcome: is.text,
  reason: is.text,
  ranks: is.listOf(is.objectOf({ ...PLAYER, rank: Number.isFinite })),
});

const isProfiles = is.part(is.listOf(is.tupleOf(isSeat, is.objectOf({}))));

const isRecord = is.objectOf({
  elapsed: is.count,
  leaves: is.part(is.listOf(isSeat)),
  roster: is.part(isRoster),
  start: is.part(is.flag),
  commands: is.part(is.listOf(is.tupleOf(is.between(-1, MAX_SEAT_NUMBER), is.count, is.anything))),
  inputs: is.part(is.listOf(is.tupleOf(isSeat, is.anything, is.count, is.integer))),
  rewinds: is.part(is.listOf(is.tupleOf(isSeat, is.integer))),
  profiles: isProfiles,
  answers: is.part(is.listOf(is.tupleOf(is.text, is.anything, is.anything, is.optional(isSeat)))),
  signals: is.part(is.listOf(is.tupleOf(is.text, is.anything))),
  host: is.optional(isSeat),
  finish: is.part(isResult),
});

const isRound = is.objectOf({
  round: is.count,
  command: is.count,
  seats: is.listOf(isSeat),
  span: Number.isFinite,
  due: Number.isFinite,
  revealing: is.flag,
  commits: is.listOf(is.tupleOf(isSeat, is.text)),
  reveals: is.listOf(is.tupleOf(isSeat, is.text, is.anything)),
});

const isState = is.objectOf({
  tick: is.count,
  clock: is.count,
  started: is.flag,
  nextId: is.count,
  draws: is.count,
  frame: is.listOf(Array.isArray),
  secret: Array.isArray,
  timers: is.listOf(is.tupleOf(Number.isFinite, is.count, is.anything)),
  roster: isRoster,
  inputs: Array.isArray,
  rounds: is.listOf(isRound),
  roundCount: is.count,
  profiles: isProfiles,
  host: is.optional(isSeat),
  result: is.optional(isResult),
});

const isEarlier: is.Check = (patches) => Array.isArray(patches) && patches.length <= MAX_EARLIER_FRAMES;

const isHead = is.objectOf({
  definition: is.objectOf({
    game: is.text,
    version: Number.isFinite,
    fingerprint: is.integer,
    mode: is.text,
    tickRate: Number.isFinite,
    commands: is.listOf(is.text),
  }),
  constants: is.objectOf({ id: is.text, key: is.listOf(is.integer), options: is.anything }),
  startTick: is.count,
  start: (start) => ["setup", "previous", "gap", "state"].includes(start as string) || isState(start),
  cut: is.part(is.objectOf({ reason: (reason) => reason === "endless" || reason === "forgotten", earlier: isEarlier })),
  failure: is.optional(is.objectOf({ message: is.text, record: is.optional(isRecord) })),
  result: is.optional(isResult),
});

/** Throws `"bad_replay"` unless that part of the replay is sound. */
export function requireSound(isSound: boolean, what: string): void {
  if (!isSound) fail("bad_replay", `The replay is corrupt. ${what} is damaged.`);
}

export function checkHead(head: Omit<Segment, "state" | "start"> & { readonly start: unknown }): void {
  requireSound(isHead(head), "The head of a segment");
}

export function checkState(state: State): State {
  requireSound(isState(state), "A stored state");
  return state;
}

export function checkRecords(records: HashedRecord[]): HashedRecord[] {
  requireSound(
    records.every(([record]) => isRecord(record)),
    "A tick's record",
  );
  return records;
}
