import { sameData } from "../../core/formats/definition.ts";
import type { Simulation } from "../../core/simulation/simulation.ts";
import type { Deadlines } from "../deadlines.ts";
import type { Listing } from "../ports.ts";
import { phaseOf } from "../replication/broadcaster.ts";
import { type Room, isConnected, isPerson } from "./room.ts";
import type { Seating } from "./seating.ts";

/** A Lobby drops a listing that is not renewed, which clears those of matches that died. */
const RENEW_EVERY_MS = 60_000;

/** Describes a match to its Lobby. */
export class ListingPublisher {
  readonly #simulation: Simulation;
  readonly #room: Room;
  readonly #seating: Seating;
  #current: Listing | undefined;
  #sent: { readonly listing: Listing; readonly atMs: number } | undefined;

  constructor(simulation: Simulation, room: Room, seating: Seating) {
    this.#simulation = simulation;
    this.#room = room;
    this.#seating = seating;
  }

  describe(nowMs: number): Listing {
    const room = this.#room;
    const seating = this.#seating;
    const people = room.seats.filter(isPerson);
    const attended = people.some((seat) => isConnected(seat) || !seat.arrived);
    const open = attended && !room.ended && !seating.closedToNewcomers;
    const { teams } = this.#simulation.rules.game;
    const listing: Listing = {
      code: room.init.code,
      revision: this.#current?.revision ?? 0,
      phase: phaseOf(room, this.#simulation),
      players: people.length,
      openSeats: open ? seating.roomFor() : 0,
      openSeatsByTeam: Object.fromEntries(teams.map((team) => [team, open ? seating.roomFor(team) : 0])),
      hostName: people.find(({ token }) => token === room.host)?.name ?? null,
      options: this.#simulation.options as Listing["options"],
    };
    // Starting from the time makes revisions rise across restarts, with nothing stored.
    if (!sameData(listing, this.#current))
      this.#current = { ...listing, revision: Math.max(listing.revision + 1, Math.floor(nowMs)) };
    return this.#current!;
  }

  /** The listing, if the Lobby should hear it now. `changed` says whether it may differ from the last. */
  due(deadlines: Deadlines, changed: boolean): Listing | undefined {
    const { init } = this.#room;
    if (!init.public && !init.queue) return undefined;
    const listing = changed || !this.#current ? this.describe(deadlines.nowMs) : this.#current;
    const isNews = listing !== this.#sent?.listing;
    if (!isNews && (listing.openSeats === 0 || !deadlines.passed(this.#sent!.atMs + RENEW_EVERY_MS))) return undefined;
    this.#sent = { listing, atMs: deadlines.nowMs };
    if (listing.openSeats > 0) deadlines.wakeAt(deadlines.nowMs + RENEW_EVERY_MS);
    return listing;
  }
}
