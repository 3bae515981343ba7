import { asJson } from "../../core/schema/json.ts";
import { sameData } from "../../core/formats/definition.ts";
import type { Deadlines } from "../deadlines.ts";
import type { Listing } from "../ports.ts";
import { editionOf } from "./edition.ts";
import { ABSENT_SCREEN_MS } from "./host-role.ts";
import type { Passes } from "./passes.ts";
import type { Room } from "./room.ts";
import type { Seating } from "./seating.ts";

/** A Lobby drops a listing that is not renewed. That clears the listings of matches that died. */
const RENEW_EVERY_MS = 60_000;
/** A Lobby keeps a full match's listing this long, so after that a lost update no longer matters. */
const RESEND_FOR_MS = 2 * 3_600_000;

/** Describes a match to its Lobby, when it changes, while it has open seats, and after an update was lost. */
export class ListingPublisher {
  readonly #room: Room;
  readonly #seating: Seating;
  readonly #passes: Passes;
  readonly #options: Listing["options"];
  #current: Listing | undefined;
  #sent: { readonly listing: Listing; readonly atMs: number } | undefined;
  /** A listing that is due, and waits until the room that it describes is stored. */
  #held: Listing | undefined;
  #wasLost = false;

  constructor(room: Room, seating: Seating, passes: Passes, options: unknown) {
    this.#room = room;
    this.#seating = seating;
    this.#passes = passes;
    this.#options = asJson(options) as Listing["options"];
  }

  /** Brings the listing up to date, and returns it. Its revision rises if anything changed. */
  refresh(nowMs: number): Listing {
    const { game, lifecycle, people, host } = this.#room;
    const seating = this.#seating;
    const givingWay = this.#passes.givingWay(people, nowMs);
    const staying = people.filter((seat) => !givingWay.includes(seat));
    const isOnStandby = !lifecycle.ended && nowMs < this.#standbyEndMs;
    const hasOrExpectsPlayers =
      isOnStandby || staying.some(({ isConnected, hasArrived }) => isConnected || !hasArrived);
    const isOpen = hasOrExpectsPlayers && !lifecycle.ended && !seating.isClosedToNewcomers && !lifecycle.init.lineUp;
    const listing: Listing = {
      code: lifecycle.init.code,
      revision: this.#current?.revision ?? 0,
      phase: lifecycle.phase,
      players: people.length,
      openSeats: isOpen ? seating.openSeats(undefined, staying) : 0,
      openSeatsByTeam: Object.fromEntries(
        game.teams.map((team) => [team, isOpen ? seating.openSeats(team, staying) : 0]),
      ),
      ...(!hasOrExpectsPlayers && !lifecycle.ended && { deserted: true }),
      ...(isOnStandby && people.length === 0 && { standby: true }),
      ...(lifecycle.init.start && { start: lifecycle.init.start }),
      hostName: host?.name ?? null,
      options: this.#options,
      edition: editionOf(game),
    };
    // Revisions start from the time, so they rise across restarts with nothing stored.
    if (!sameData(listing, this.#current))
      this.#current = { ...listing, revision: Math.max(listing.revision + 1, Math.floor(nowMs)) };
    return this.#current!;
  }

  noteLost(): void {
    this.#wasLost = true;
  }

  /**
   * Hands out the listing if the Lobby should get it now. Until `isStored`, a crash could undo what it says, and the
   * match might then not wake to correct it.
   */
  takeDue(deadlines: Deadlines, mayHaveChanged: boolean, isStored: boolean): Listing | undefined {
    const due = this.#nextDue(deadlines, mayHaveChanged) ?? this.#held;
    this.#held = isStored ? undefined : due;
    // A crash may instead keep the write and lose this listing. The match then wakes, and sends it.
    if (this.#held) deadlines.wakeAt(this.#sent!.atMs + RENEW_EVERY_MS);
    return isStored ? due : undefined;
  }

  #nextDue(deadlines: Deadlines, mayHaveChanged: boolean): Listing | undefined {
    const { init } = this.#room.lifecycle;
    if (!init.public && !init.queue) return undefined;
    const listing =
      mayHaveChanged || !this.#current || this.#current.standby ? this.refresh(deadlines.nowMs) : this.#current;
    const sent = this.#sent;
    if (listing.standby) deadlines.wakeAt(this.#standbyEndMs);
    const renews = listing.openSeats > 0 || (this.#wasLost && deadlines.nowMs < this.#lastActiveMs + RESEND_FOR_MS);
    if (listing === sent?.listing && (!renews || !deadlines.reachedOrWake(sent.atMs + RENEW_EVERY_MS)))
      return undefined;
    this.#sent = { listing, atMs: deadlines.nowMs };
    this.#wasLost = false;
    if (listing.openSeats > 0) deadlines.wakeAt(deadlines.nowMs + RENEW_EVERY_MS);
    return listing;
  }

  /** Until when the match takes strangers although no player is in it. */
  get #standbyEndMs(): number {
    const { screen, firstArrivalMs, lifecycle } = this.#room;
    if (screen) return (screen.awaySinceMs ?? Infinity) + ABSENT_SCREEN_MS;
    return firstArrivalMs === null ? lifecycle.holdEndMs : -Infinity;
  }

  /** When the match ended or its last player went. `Infinity` while one is connected. */
  get #lastActiveMs(): number {
    const { lifecycle, people, emptySinceMs } = this.#room;
    return lifecycle.ended?.atMs ?? emptySinceMs ?? Math.max(...people.map((seat) => seat.awaySinceMs ?? Infinity));
  }
}
