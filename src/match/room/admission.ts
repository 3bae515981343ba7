import { hex } from "../../core/codec/hex.ts";
import { sha256 } from "../../core/codec/sha256.ts";
import { encodeUtf8 } from "../../core/codec/utf8.ts";
import { fail } from "../../core/errors.ts";
import type { Pass } from "../../core/protocol/messages.ts";
import { Deadlines } from "../deadlines.ts";
import type { AdmissionRoute, Entrant, MatchInit } from "../ports.ts";
import type { Room } from "./room.ts";
import type { Participant, Seat } from "./seat.ts";
import type { Seating } from "./seating.ts";

/** Renewing a reservation costs a write, so one that is this fresh is left as it is. */
const RENEW_AFTER_MS = 2000;
/** A spectator costs as much to send to as a player does. */
export const MAX_SPECTATORS = 200;

export interface RematchOffer {
  readonly code: string;
  readonly entrant: Entrant;
  /** How many people are still there to ask for the rematch. */
  readonly expected: number;
}

/** The match that a rematch is played in. It is private, so that strangers cannot take the seats of those yet to ask. */
export function successorOf(
  { id, options, region }: MatchInit,
  { code, expected }: RematchOffer,
): Omit<MatchInit, "key"> {
  const nextId = hex(sha256(encodeUtf8(id)).subarray(0, 16));
  return { id: nextId, code, options, region, public: false, queue: null, expected };
}

/** Decides who may sit, watch, play a rematch or have the replay. Nothing here waits, so two joins never claim one seat. */
export class AdmissionPolicy {
  readonly #room: Room;
  readonly #seating: Seating;

  constructor(room: Room, seating: Seating) {
    this.#room = room;
    this.#seating = seating;
  }

  /** Seats all of them or none. Throws `"full"`, `"locked"`, `"kicked"`, `"ended"` or `"bad_team"`. */
  admit(entrants: readonly Entrant[], route: AdmissionRoute, nowMs: number): Omit<Pass, "code">[] {
    const room = this.#room;
    const { init, ended } = room.lifecycle;
    this.#checkRoute(entrants, route);
    // A seat whose time is up must not make the match look full.
    if (!ended) this.#seating.update(new Deadlines(nowMs));
    const unseated = entrants.filter(({ player }) => !room.seatOf(player));
    if (unseated.length > 0) this.#seatParty([...new Map(unseated.map((one) => [one.player, one])).values()], nowMs);
    return entrants.map(({ player }) => {
      const seat = room.seatOf(player)!;
      // In a queue's match the others are waiting, so nobody can put the deadline off.
      if (!seat.hasArrived && !init.queue) this.#renew(seat, nowMs);
      // A player who was leaving has asked for the seat again, so it must not be freed under the new pass.
      seat.cancelLeaving();
      return { seat: seat.number, token: seat.token, returning: seat.hasArrived };
    });
  }

  watch(player: string, nowMs: number): Omit<Pass, "code"> {
    const room = this.#room;
    this.#checkMayEnter(player);
    const known = room.spectators.find((one) => one.player === player);
    if (!known && room.spectators.length >= MAX_SPECTATORS)
      fail("full", `This match has its ${MAX_SPECTATORS} spectators.`);
    const spectator = known ?? room.addSpectator(player, nowMs);
    this.#renew(spectator, nowMs);
    return { seat: null, token: spectator.token };
  }

  /** Only for a match whose end is stored. */
  rematch(player: string, proposedCode: string): RematchOffer {
    const room = this.#room;
    this.checkPlayed(player);
    const seat =
      this.#playedSeatOf(player) ?? fail("forbidden", "Only those who played to the end can ask for a rematch.");
    if (!seat.wantsRematch) room.change(seat, () => seat.askForRematch());
    return {
      code: room.lifecycle.chooseSuccessor(proposedCode),
      entrant: { player, name: seat.name, team: seat.team ?? undefined },
      expected: room.seats.filter(({ isConnected, wantsRematch }) => isConnected || wantsRematch).length,
    };
  }

  checkPlayed(player: string): void {
    if (!this.#playedSeatOf(player) && !this.#room.departed.some((one) => one.player === player))
      fail("forbidden", "You did not play in this match.");
  }

  #playedSeatOf(player: string): Seat | undefined {
    const seat = this.#room.seatOf(player);
    return seat?.hasArrived ? seat : undefined;
  }

  #checkRoute(entrants: readonly Entrant[], { by, creates }: AdmissionRoute): void {
    const { init, ended } = this.#room.lifecycle;
    if (creates && ended?.result.outcome === "error")
      fail("ended", "The game's rules threw an error. The server's log has it.");
    const mustHoldSeat = by === "return" || (by === "code" && init.queue !== null);
    const holdsSeat = ({ player }: Entrant): boolean =>
      (this.#room.seatOf(player)?.presence ?? "leaving") !== "leaving";
    if (mustHoldSeat && !ended && !entrants.every(holdsSeat))
      fail("locked", "That match takes players only from its queue. You can watch it.");
  }

  #checkMayEnter(player: string): void {
    const result = this.#room.lifecycle.ended?.result;
    if (result) fail("ended", `This match has ended.${result.outcome === "error" ? ` ${result.reason}` : ""}`);
    if (this.#room.wasKicked(player)) fail("kicked", "The host removed you from this match.");
  }

  #seatParty(party: readonly Entrant[], nowMs: number): void {
    const [room, seating] = [this.#room, this.#seating];
    const { teams } = room.game;
    for (const { player, team } of party) {
      this.#checkMayEnter(player);
      if (team !== undefined && !teams.includes(team))
        fail("bad_team", `There is no such team. The teams are: ${teams.join(", ") || "none"}.`);
    }
    if (seating.isClosedToNewcomers)
      fail("locked", room.isLocked ? "The host has locked this match." : "This match has already started.");
    if (party.length > seating.openSeats()) fail("full", "This match is full.");

    const partyTeam = seating.smallestTeam(room.people);
    for (const { player, name, team = partyTeam ?? undefined } of party) {
      // A queue has balanced its teams already, and they may be of unequal sizes.
      const isGranted = team !== undefined && (room.lifecycle.init.queue || seating.openSeats(team) > 0);
      const granted = isGranted ? team : seating.smallestTeam(room.people);
      if (room.seats.length >= seating.capacity) seating.dismissBot(granted);
      room.addSeat({ player, name }, granted, nowMs);
    }
  }

  /** A pass that is asked for again must not expire on its way to the socket. */
  #renew(participant: Participant, nowMs: number): void {
    const { awaySinceMs } = participant;
    if (awaySinceMs !== null && nowMs - awaySinceMs >= RENEW_AFTER_MS)
      this.#room.change(participant, () => participant.renew(nowMs));
  }
}
