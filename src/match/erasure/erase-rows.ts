// Plans the write that takes a forgotten player out of a match's rows. It works on storage, and the match then restarts
// from it as after a crash. So no object in memory can be missed, and none needs to know of erasure.
import { sameData } from "../../core/formats/definition.ts";
import { replayRangeOf } from "../../core/formats/replay-writer.ts";
import { type RowSource, SEGMENT_PREFIX, joinRows, keysOf, splitIntoRows } from "../../core/formats/rows.ts";
import { readSegmentV2 } from "../../core/formats/segment-codec.ts";
import { recordsOf } from "../../core/formats/segment.ts";
import { type StoredEntry, encodeEntry, readEntry, recoveryRows } from "../../core/formats/stored-match.ts";
import type { StoredRoom } from "../../core/formats/stored-room.ts";
import type { Rules } from "../../core/game/rules.ts";
import { clockRate } from "../../core/simulation/state.ts";
import { readLastSegment } from "../persistence/opening.ts";
import { NO_ROOM, planCut } from "../persistence/segment-writes.ts";
import type { Write } from "../ports.ts";
import { MAX_REMEMBERED_PLAYERS } from "../room/room.ts";
import { eraseInRoom, peopleIn } from "./erase-room.ts";
import { type Subject, eraseInSegment } from "./erase-state.ts";
import { FORGOTTEN_ID, textEraser } from "./mentions.ts";

export interface Erasure {
  /** Null if no row holds the player. */
  readonly write: Write | null;
  /** Whether the write deletes the replay so far. */
  readonly cutsReplay: boolean;
  /** The names that the player is known to have had here. */
  readonly names: readonly string[];
}

/** `known` has the names under which the player asked for a seat. The room may no longer have them. */
function subjectOf(room: StoredRoom, player: string, known: readonly string[], alias: string): Subject {
  const people = peopleIn(room);
  const names = [...new Set([...known, ...people.filter((one) => one.player === player).map(({ name }) => name)])];
  const others = people.filter((one) => one.player !== player).map(({ name }) => name);
  const isAnothers = (number: number, name: string): boolean =>
    room.seats.some((seat) => seat.seat === number && seat.joined && seat.name === name && seat.player !== player);
  return {
    player,
    alias,
    names,
    erase: textEraser(player, names, others),
    isTheirs: ({ seat, name }) => names.includes(name) && !isAnothers(seat, name),
  };
}

function unusedAlias(room: StoredRoom): string {
  const json = JSON.stringify(room);
  let count = 1;
  while (json.includes(`"${FORGOTTEN_ID}${count}"`)) count++;
  return FORGOTTEN_ID + count;
}

function* entriesIn(rows: RowSource, first: number, last: number): Generator<[number, StoredEntry, length: number]> {
  for (let number = first; number <= last; number++) {
    const bytes = joinRows(rows, SEGMENT_PREFIX, number);
    if (bytes.length > 0) yield [number, readEntry(bytes), bytes.length];
  }
}

/** The room does not list those who left before the start, but the waiting room's records have their names. */
function wasInWaitingRoom(rows: RowSource, last: number, names: readonly string[]): boolean {
  for (const [, { body }] of entriesIn(rows, 0, last)) {
    for (const [{ roster = [], start }] of recordsOf(body instanceof Uint8Array ? readSegmentV2(body).head : body)) {
      if (roster.some(({ name }) => names.includes(name))) return true;
      if (start) return false;
    }
  }
  return false;
}

/** Whether the rules have seen the player. If the match no longer remembers all who came, they may have. */
function mayHavePlayed(rows: RowSource, last: number, room: StoredRoom, { player, names }: Subject): boolean {
  const seated = room.seats.filter(({ arrived }) => arrived);
  if ([...seated, ...room.departed].some((one) => one.player === player)) return true;
  if (names.length === 0) return false;
  return !!room.stretches || room.departed.length >= MAX_REMEMBERED_PLAYERS || wasInWaitingRoom(rows, last, names);
}

/** For one whom the rules never saw, such as a spectator. The replay stays, and only rooms are written again. */
function rewriteRooms(rows: RowSource, last: number, player: string, lastRoom: StoredRoom): Write | null {
  const put = new Map<string, Uint8Array>();
  const stale: string[] = [];
  for (const [number, entry, length] of entriesIn(rows, replayRangeOf(rows, last).first, last)) {
    const isClean =
      number === last
        ? sameData({ ...entry.room, undelivered: null }, { ...lastRoom, undelivered: null })
        : !JSON.stringify(entry.room).includes(JSON.stringify(player));
    if (isClean) continue;
    const bytes = encodeEntry({ ...entry, room: number === last ? lastRoom : NO_ROOM });
    for (const [key, row] of splitIntoRows(SEGMENT_PREFIX, number, bytes)) put.set(key, row);
    stale.push(...keysOf(SEGMENT_PREFIX, number, length).filter((key) => !put.has(key)));
  }
  return put.size > 0 ? { put, delete: stale } : null;
}

/** `last` is the number of the newest segment. The player must hold no place in the match, unless it has ended. */
export function planErasure(
  rules: Rules,
  rows: RowSource,
  last: number,
  player: string,
  knownNames: readonly string[],
): Erasure {
  const { written, room } = readLastSegment(recoveryRows(rows, last));
  const subject = subjectOf(room, player, knownNames, unusedAlias(room));
  const { names } = subject;
  if (!mayHavePlayed(rows, last, room, subject)) {
    const unseen = { ...subject, isTheirs: () => false, erase: textEraser(player, [], []) };
    return { write: rewriteRooms(rows, last, player, eraseInRoom(room, rules, unseen)), cutsReplay: false, names };
  }
  const segment = eraseInSegment(written.segment, rules.backendLayout.profile, subject, room.ended !== null);
  const playMs = (1000 * segment.state.clock) / clockRate(rules);
  const cut = { reason: "forgotten", earlier: [] } as const;
  const { write } = planCut({ ...written, segment }, cut, eraseInRoom(room, rules, subject), playMs, (next) => [
    { ...next, bytesBefore: 0, forgotten: true },
  ]);
  return { write, cutsReplay: true, names };
}
