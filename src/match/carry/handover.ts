// The match as the anchor gives it to a page: its state, and a room with no token, player id or time of day in it.
import { BitReader, BitWriter } from "../../core/codec/bits.ts";
import { SEGMENT_PREFIX, splitIntoRows } from "../../core/formats/rows.ts";
import { encodeStored } from "../../core/formats/stored-match.ts";
import type { StoredRoom } from "../../core/formats/stored-room.ts";
import { HANDOVER, type RoomView } from "../../core/protocol/peer/anchor-messages.ts";
import type { Simulation } from "../../core/simulation/simulation.ts";
import { newStoredRoom } from "../persistence/room-storage.ts";
import { segmentStarting } from "../persistence/segment-writes.ts";
import type { Room } from "../room/room.ts";
import { Screen, type Spectator } from "../room/seat.ts";
import { aliasOf } from "./alias.ts";

export interface Handover {
  readonly term: number;
  /** What `MatchRunner.restore` takes. */
  readonly rows: ReadonlyMap<string, Uint8Array>;
}

function hostOf(room: Room): string | null {
  const host = room.host ?? (room.screen && room.isHost(room.screen) ? room.screen : undefined);
  return host ? aliasOf(host) : null;
}

/** A seat that is only reserved is left out. `spectators` are those who have a page among the peers. */
export function viewOf(room: Room, spectators: readonly Spectator[]): RoomView {
  return {
    seats: room.seats
      .filter(({ hasArrived }) => hasArrived)
      .map((one) => ({ alias: aliasOf(one), seat: one.number, name: one.name, team: one.team, bot: one.isBot })),
    spectators: spectators.map((one) => ({ alias: aliasOf(one), screen: one instanceof Screen })),
    host: hostOf(room),
  };
}

function aliasedRoom(room: Room): StoredRoom {
  const { id, code, key, options, public: isPublic, queue, lineUp } = room.lifecycle.init;
  // A page needs to know only that there is a line-up, which limits the host's powers.
  const init = { id, code, key, options, public: isPublic, region: "", queue, ...(lineUp && { lineUp: [] }) };
  const { screen } = room;
  const seats = room.seats
    .filter(({ hasArrived }) => hasArrived)
    .map((seat) => {
      const { isBot, isInRoster } = seat;
      const who = { token: aliasOf(seat), player: isBot ? null : aliasOf(seat), profile: undefined, oldStreams: [] };
      const { renewedAfterMs: _, ...stored } = seat.toStored();
      return { ...stored, ...who, arrived: isBot || isInRoster, awaySinceMs: isBot ? null : 0 };
    });
  return {
    ...newStoredRoom(init, 0),
    seats,
    spectators: screen
      ? [{ player: aliasOf(screen), token: aliasOf(screen), awaySinceMs: 0, commands: screen.commands.toStored() }]
      : [],
    ...(screen && { screen: aliasOf(screen) }),
    host: hostOf(room),
    locked: room.isLocked,
    firstArrivalMs: 0,
    emptySinceMs: null,
  };
}

export function encodeHandover(term: number, simulation: Simulation, room: Room): Uint8Array {
  const out = new BitWriter();
  out.bits(HANDOVER, 8);
  out.unsigned(term);
  out.append(encodeStored(segmentStarting(simulation, simulation.state).segment, aliasedRoom(room)));
  return out.finish();
}

export function decodeHandover(bytes: Uint8Array): Handover {
  const input = new BitReader(bytes.subarray(1));
  const term = input.unsigned();
  return { term, rows: new Map(splitIntoRows(SEGMENT_PREFIX, 0, input.take(input.remainingBits >> 3))) };
}
