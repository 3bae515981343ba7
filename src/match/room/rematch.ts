// What an ended match offers to those who ask for a rematch, and how its successor holds seats for the others.
import { hex } from "../../core/codec/hex.ts";
import { sha256 } from "../../core/codec/sha256.ts";
import { encodeUtf8 } from "../../core/codec/utf8.ts";
import { isForgotten } from "../erasure/mentions.ts";
import type { Entrant, MatchInit } from "../ports.ts";
import type { Room } from "./room.ts";
import { RELOAD_MS } from "./seat.ts";

/** Time to read a result and ask for the rematch, from when the first player is in it. */
const REMATCH_WAIT_MS = 30_000;

export interface RematchOffer {
  readonly code: string;
  /** Null for a spectator, who goes on watching. */
  readonly entrant: Entrant | null;
  /** How many people are still there to ask for the rematch, and who they are. */
  readonly expected: number;
  readonly heldFor: readonly string[];
  /** The player whose shared screen hosts the rematch too. */
  readonly screen?: string | undefined;
}

/** The match that a rematch is played in. It is private, so that strangers cannot take the seats of those yet to ask. */
export function successorOf(
  { id, options, region, start }: MatchInit,
  { code, expected, heldFor, screen }: RematchOffer,
): Omit<MatchInit, "key"> {
  const nextId = hex(sha256(encodeUtf8(id)).subarray(0, 16));
  return {
    id: nextId,
    code,
    options,
    region,
    public: false,
    queue: null,
    expected,
    heldFor,
    ...(start && { start }),
    ...(screen && { screen }),
  };
}

/** The players of an ended match who have asked for its rematch or still may. One who is reloading the page counts. */
export function likelyRematchers({ people }: Room, nowMs: number): string[] {
  return people
    .filter(
      ({ isConnected, wantsRematch, presence, awaySinceMs }) =>
        isConnected || wantsRematch || (presence === "away" && nowMs < awaySinceMs! + RELOAD_MS),
    )
    .map(({ player }) => player!)
    .filter((player) => !isForgotten(player));
}

/** Until when a rematch waits for players who are not in it yet. `-Infinity` if there are none. */
export function rematchWaitEndMs(room: Room): number {
  const { expected = 0, heldFor } = room.lifecycle.init;
  // A match of the first release tells its successor only how many to expect.
  const isMissingSome = heldFor
    ? heldFor.some((player) => !room.seatOf(player)?.hasArrived && !room.wasKicked(player))
    : room.people.filter(({ hasArrived }) => hasArrived).length < expected;
  return isMissingSome ? (room.firstArrivalMs ?? Infinity) + REMATCH_WAIT_MS : -Infinity;
}

/** The players for whom a rematch is holding a seat that they have not asked for yet. */
export function stillDeciding(room: Room, nowMs: number): string[] {
  const { heldFor = [] } = room.lifecycle.init;
  return nowMs < rematchWaitEndMs(room) ? heldFor.filter((player) => !room.seatOf(player)) : [];
}
