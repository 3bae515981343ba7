// Checks every value in a page's checkpoint, so that neither the engine nor a rule runs on one that cannot be.
// A page can still forge any play that the game's fields allow.
import { malformed } from "../../core/codec/bits.ts";
import { type FieldType, MAX_COUNTED, type Packed } from "../../core/codec/field-type.ts";
import { checkRecords, checkState, isResult } from "../../core/formats/check-replay.ts";
import * as is from "../../core/formats/shapes.ts";
import type { Result, RosterEntry } from "../../core/game/context.ts";
import type { Rules } from "../../core/game/rules.ts";
import { MAX_PENDING_COMMANDS } from "../../core/protocol/messages.ts";
import { recordFromV1, resultFromV1, stateFromV1 } from "../../core/protocol/v1-conversions.ts";
import type { StateV1 } from "../../core/protocol/v1-types.ts";
import { checkRecordValues, checkStateValues, fits } from "../../core/replay/check-values.ts";
import { historyFrom } from "../../core/replay/rerun.ts";
import { STATE, pack, unpack } from "../../core/schema/pack.ts";
import { History } from "../../core/simulation/history.ts";
import { MAX_REASON_LENGTH } from "../../core/simulation/ranks.ts";
import type { State, TickRecord } from "../../core/simulation/state.ts";
import { FIRST_CELL, ID, OWNER_CELL } from "../../core/world/frame.ts";
import type { Checkpoint, RoomProgress } from "./checkpoint.ts";

/** Far above any real count, and far enough below the codec's limit that the match can go on from there. */
const MAX_COUNT = MAX_COUNTED / 256;
/** Every seat, and a shared screen. */
const MAX_PARTICIPANTS = 257;
const MAX_NAME_LENGTH = 1024;
export const MAX_FAILURE_LENGTH = 4000;

const isAlias = is.textOf(32);
const isReason = is.textOf(MAX_REASON_LENGTH);
const isCount = is.between(0, MAX_COUNT);

const isRoom = is.objectOf({
  participants: is.listOf(
    is.objectOf({
      alias: isAlias,
      stream: is.textOf(32),
      lastCommand: isCount,
      refusals: is.listOf(is.tupleOf(isCount, is.textOf(32), isReason), MAX_PENDING_COMMANDS),
      joined: is.flag,
      ready: is.flag,
      unrevealed: is.objectOf({}),
    }),
    MAX_PARTICIPANTS,
  ),
  locked: is.flag,
  kicked: is.listOf(is.tupleOf(isAlias, isReason), MAX_PARTICIPANTS),
});

const isEnvelope = is.tupleOf(isCount, is.textOf(64), is.anything);

function need(isSound: unknown, problem: string): void {
  if (!isSound) malformed(problem);
}

/** Packing it again finds what its shape does not show: a text that is too long, a repeated key or NaN. */
function checkLimits(type: FieldType, value: Packed): void {
  if (typeof value !== "number" || !Number.isFinite(value)) pack(type, unpack(type, value), STATE);
}

function isPlayer({ game }: Rules, { seat, name, team }: Pick<RosterEntry, "seat" | "name" | "team">): boolean {
  return seat < game.seats.max && name.length <= MAX_NAME_LENGTH && (team === null || game.teams.includes(team));
}

function checkResult(rules: Rules, result: Result): Result {
  need(isResult(result), "Its result is damaged.");
  const { outcome, reason, ranks } = result;
  const isRank = is.between(1, rules.game.seats.max);
  const areRanksSound =
    new Set(ranks.map(({ seat }) => seat)).size === ranks.length &&
    ranks.every((one) => isPlayer(rules, one) && isRank(one.rank));
  need(["finished", "error"].includes(outcome) && isReason(reason) && areRanksSound, "Its result is damaged.");
  return resultFromV1(result);
}

function checkRecord(rules: Rules, record: TickRecord): void {
  const { elapsed, start, profiles, answers, signals, roster = [], finish } = record;
  checkRecords([[record, 0]]);
  checkRecordValues(rules, record);
  need(elapsed <= 1 && !start && !profiles && !answers && !signals, "A record holds what only the edge may record.");
  need(
    roster.every((entry) => isPlayer(rules, entry)),
    "A record's roster is damaged.",
  );
  if (finish) checkResult(rules, finish);
}

function checkWholeState(rules: Rules, given: State): State {
  const state = checkStateValues(rules, stateFromV1(checkState(given) as StateV1));
  const { layout, seats } = rules.game;
  const { tick, clock, nextId, draws, roundCount, roster, inputs, frame, timers, result } = state;
  need(state.started && !state.profiles, "Its state is not one of play.");
  need([tick, clock, nextId, draws, roundCount].every(isCount), "A count in its state is too large.");
  const isInOrder = roster.every((entry, at) => isPlayer(rules, entry) && entry.seat > (roster[at - 1]?.seat ?? -1));
  need(isInOrder && inputs.length <= seats.max, "Its roster is damaged.");
  const isOwner = is.between(-1, seats.max - 1);
  [rules.secret, ...layout.tables].forEach(({ columns }, index) => {
    for (const row of index === 0 ? [state.secret] : frame[index - 1]!) {
      const isEntity = index > 1;
      need(row[ID] >= +isEntity && row[ID] < (isEntity ? nextId : 1), "An entity has an impossible id.");
      need(isOwner(row[OWNER_CELL]), "An entity has an impossible owner.");
      columns.forEach(({ type }, column) => checkLimits(type, row[FIRST_CELL + column]!));
    }
  });
  timers.forEach(([due, index, payload], at) => {
    need(due >= (timers[at - 1]?.[0] ?? due), "Its timers are out of order.");
    checkLimits(layout.timers[index]!.type, payload);
  });
  if (result) checkResult(rules, result);
  return state;
}

function checkRoom({ game }: Rules, room: RoomProgress, state: State | undefined): void {
  need(isRoom(room), "What it says of the seats is damaged.");
  for (const envelope of room.participants.flatMap(({ unrevealed }) => Object.values(unrevealed))) {
    need(isEnvelope(envelope), "A bot's sealed command is damaged.");
    const round = state?.rounds.find((one) => one.round === envelope[0]);
    need(!round || fits(game.layout.commands[round.command]!.type, envelope[2]), "A bot's sealed command is damaged.");
  }
}

function checkParting({ game }: Rules, parting: NonNullable<Checkpoint["parting"]>): void {
  const isCommand = is.objectOf({ number: isCount, index: isCount, payload: is.anything });
  const isSound =
    is.listOf(isCommand, MAX_PENDING_COMMANDS)(parting) &&
    parting.every(({ index, payload }) => fits(game.layout.commands[index]?.wire, payload));
  need(isSound, "Its parting commands are damaged.");
}

/** Returns it with no keys but the known ones. Throws if anything is wrong. */
export function checkCheckpoint(rules: Rules, given: Checkpoint): Checkpoint {
  const { afterTick, records, earlier, room, parting, ending } = given;
  for (const [record] of records) checkRecord(rules, record);
  const state = given.state === undefined ? undefined : checkWholeState(rules, given.state);
  need(!state || state.tick === afterTick + records.length, "Its state is not that of its last record.");
  if (earlier !== undefined) {
    need(state && is.listOf(Array.isArray, new History(rules).windowTicks + 3)(earlier), "Its history is damaged.");
    historyFrom(rules, state!, earlier);
  }
  if (room !== undefined) checkRoom(rules, room, state);
  if (parting !== undefined) checkParting(rules, parting);
  if (ending === undefined) return { ...given, state };
  const { failure } = ending;
  need(failure === null || is.textOf(MAX_FAILURE_LENGTH)(failure.message), "Its failure is damaged.");
  if (failure?.record) checkRecord(rules, failure.record);
  const kept = failure && { message: failure.message, record: failure.record ? recordFromV1(failure.record) : null };
  return { ...given, state, ending: { result: checkResult(rules, ending.result), failure: kept } };
}
