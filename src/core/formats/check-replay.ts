// Checks the shape of what a replay holds. A checksum shows only that the file is as someone wrote it.
// replay/check-values.ts checks the values, which takes the rules.
import { fail } from "../errors.ts";
import type { State } from "../simulation/state.ts";
import type { HashedRecord, Segment } from "./segment.ts";

type Check = (value: unknown) => boolean;

const MAX_SEAT = 255;
/** The longest rewind at the highest tick rate, and a few frames to blend. */
const MAX_EARLIER_FRAMES = 128 + 4;

const isAnything: Check = (value) => value !== undefined;
const isText: Check = (value) => typeof value === "string";
const isFlag: Check = (value) => typeof value === "boolean";
const isInteger: Check = (value) => Number.isSafeInteger(value);
const isCount = between(0, Number.MAX_SAFE_INTEGER);
const isSeat = between(0, MAX_SEAT);

function between(low: number, high: number): Check {
  return (value) => isInteger(value) && (value as number) >= low && (value as number) <= high;
}

function optional(check: Check): Check {
  return (value) => value === null || value === undefined || check(value);
}

function listOf(check: Check): Check {
  return (value) => Array.isArray(value) && value.every((item) => check(item));
}

function tupleOf(...checks: Check[]): Check {
  return (value) =>
    Array.isArray(value) && value.length === checks.length && checks.every((check, at) => check(value[at]));
}

function objectOf(checks: Readonly<Record<string, Check>>): Check {
  const entries = Object.entries(checks);
  return (value) => !!value && entries.every(([key, check]) => check((value as Record<string, unknown>)[key]));
}

/** A part of a record is absent or whole, and never null. */
function part(check: Check): Check {
  return (value) => value === undefined || check(value);
}

const PLAYER = { seat: isSeat, name: isText, team: optional(isText), bot: isFlag };
const isRoster = listOf(objectOf({ ...PLAYER, connected: isFlag }));
const isResult = objectOf({
  outcome: isText,
  reason: isText,
  ranks: listOf(objectOf({ ...PLAYER, rank: Number.isFinite })),
});

const isProfiles = part(listOf(tupleOf(isSeat, objectOf({}))));

const isRecord = objectOf({
  elapsed: isCount,
  leaves: part(listOf(isSeat)),
  roster: part(isRoster),
  start: part(isFlag),
  commands: part(listOf(tupleOf(between(-1, MAX_SEAT), isCount, isAnything))),
  inputs: part(listOf(tupleOf(isSeat, isAnything, isCount, isInteger))),
  rewinds: part(listOf(tupleOf(isSeat, isInteger))),
  profiles: isProfiles,
  answers: part(listOf(tupleOf(isText, isAnything, isAnything, optional(isSeat)))),
  signals: part(listOf(tupleOf(isText, isAnything))),
  host: optional(isSeat),
  finish: part(isResult),
});

const isRound = objectOf({
  round: isCount,
  command: isCount,
  seats: listOf(isSeat),
  span: Number.isFinite,
  due: Number.isFinite,
  revealing: isFlag,
  commits: listOf(tupleOf(isSeat, isText)),
  reveals: listOf(tupleOf(isSeat, isText, isAnything)),
});

const isState = objectOf({
  tick: isCount,
  clock: isCount,
  started: isFlag,
  nextId: isCount,
  draws: isCount,
  frame: listOf(Array.isArray),
  secret: Array.isArray,
  timers: listOf(tupleOf(Number.isFinite, isCount, isAnything)),
  roster: isRoster,
  inputs: Array.isArray,
  rounds: listOf(isRound),
  roundCount: isCount,
  profiles: isProfiles,
  host: optional(isSeat),
  result: optional(isResult),
});

const isEarlier: Check = (patches) => Array.isArray(patches) && patches.length <= MAX_EARLIER_FRAMES;

const isHead = objectOf({
  definition: objectOf({
    game: isText,
    version: Number.isFinite,
    fingerprint: isInteger,
    mode: isText,
    tickRate: Number.isFinite,
    commands: listOf(isText),
  }),
  constants: objectOf({ id: isText, key: listOf(isInteger), options: isAnything }),
  startTick: isCount,
  start: (start) => ["setup", "previous", "gap", "state"].includes(start as string) || isState(start),
  cut: part(objectOf({ reason: (reason) => reason === "endless" || reason === "forgotten", earlier: isEarlier })),
  failure: optional(objectOf({ message: isText, record: optional(isRecord) })),
  result: optional(isResult),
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
