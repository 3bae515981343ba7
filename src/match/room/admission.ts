import { fail } from "../../core/errors.ts";
import type { Pass } from "../../core/protocol/messages.ts";
import { Deadlines } from "../deadlines.ts";
import type { AdmissionRoute, Entrant } from "../ports.ts";
import { checkEdition } from "./edition.ts";
import type { Passes } from "./passes.ts";
import { type RematchOffer, likelyRematchers, stillDeciding } from "./rematch.ts";
import type { Room } from "./room.ts";
import type { Seat, Spectator } from "./seat.ts";
import type { Seating } from "./seating.ts";

/** A spectator costs as much to send to as a player does. */
export const MAX_SPECTATORS = 200;

/** The admission would succeed, but the backend has yet to be asked about these newcomers. Nothing was changed. */
export class Unvetted extends Error {
  readonly players: readonly string[];

  constructor(players: readonly string[]) {
    super("The backend must be asked first.");
    this.players = players;
  }
}

function checkVetted(party: readonly Entrant[], { vets }: AdmissionRoute): void {
  const unvetted = party.filter(({ profile }) => vets && !profile);
  if (unvetted.length > 0) throw new Unvetted(unvetted.map(({ player }) => player));
}

/** Decides who may sit, watch, play a rematch or have the replay. Nothing here waits, so two joins never claim one seat. */
export class AdmissionPolicy {
  readonly #room: Room;
  readonly #seating: Seating;
  readonly #passes: Passes;

  constructor(room: Room, seating: Seating, passes: Passes) {
    this.#room = room;
    this.#seating = seating;
    this.#passes = passes;
  }

  /** Seats all of them or none. Throws `"full"`, `"locked"`, `"kicked"`, `"ended"` or `"bad_team"`. */
  admit(entrants: readonly Entrant[], route: AdmissionRoute, nowMs: number): Omit<Pass, "code">[] {
    const room = this.#room;
    const { ended } = room.lifecycle;
    checkEdition(room, entrants, route);
    // A seat whose time is up must not make the match look full.
    if (!ended) this.#seating.update(new Deadlines(nowMs));
    for (const { player } of ended ? [] : entrants) {
      const held = room.seatOf(player);
      if (held?.isClaimed && held.presence !== "leaving") this.#passes.renew(held, nowMs);
    }
    this.#checkRoute(entrants, route);
    const unseated = entrants.filter(({ player }) => !room.seatOf(player)?.isClaimed);
    const party = [...new Map(unseated.map((one) => [one.player, one])).values()];
    if (room.lifecycle.init.lineUp) this.#seatNamed(party, route, nowMs);
    else if (party.length > 0) this.#seatParty(party, route, nowMs);
    return entrants.map(({ player }) => {
      const seat = room.seatOf(player)!;
      // A player who was leaving has asked for the seat again, so it must not be freed under the new pass.
      if (!ended && seat.presence === "leaving") this.#passes.renew(seat, nowMs);
      return { seat: seat.number, token: seat.token, returning: seat.hasArrived };
    });
  }

  /** After the end, only those who were watching get a pass, so that a reload shows them the result. */
  watch(player: string, nowMs: number, edition?: string): Omit<Pass, "code"> {
    const room = this.#room;
    const { ended } = room.lifecycle;
    if (!room.policy.spectators && player !== room.screenPlayer) fail("forbidden", "This game takes no spectators.");
    const known = this.#spectatorOf(player);
    if (!known || !ended || room.wasKicked(player)) this.#checkMayEnter(player);
    checkEdition(room, [], { by: "lobby", edition });
    if (known && !ended) this.#passes.renew(known, nowMs);
    const { token } = this.#spectatorOf(player) ?? this.#addSpectator(player, nowMs);
    return {
      seat: null,
      token,
      ...(player === room.screenPlayer && { screen: true, returning: !!known?.commands?.stream }),
    };
  }

  /** Holds a seat for each player of a new match's line-up. */
  holdSeats(nowMs: number): void {
    this.#room.lifecycle.init.lineUp?.forEach(({ player, name, team }, seat) =>
      this.#room.addSeat({ player, name: name ?? `Player ${seat + 1}` }, team, nowMs, { seat, unclaimed: true }),
    );
  }

  /** Makes this player the match's shared screen. They get its pass from `watch`. */
  addScreen(player: string, nowMs: number): void {
    const room = this.#room;
    if (room.screenPlayer === player) return;
    if (room.screenPlayer !== null) fail("forbidden", "This match already has a shared screen.");
    this.#checkMayEnter(player);
    const watching = this.#spectatorOf(player);
    if (watching) room.release(watching, "replaced", "This spectator is now the shared screen.");
    room.addSpectator(player, nowMs, true);
  }

  /** Only for a match whose end is stored. */
  rematch(player: string, proposedCode: string, nowMs: number): RematchOffer {
    const room = this.#room;
    const seat = this.#playedSeatOf(player);
    const asker =
      seat ??
      this.#spectatorOf(player) ??
      fail("forbidden", "Only those who played or watched to the end can ask for a rematch.");
    const code = room.lifecycle.chooseSuccessor(proposedCode);
    if (seat ? !seat.wantsRematch : code === proposedCode) room.change(asker, () => seat?.askForRematch());
    const entrant = seat ? { player, name: seat.name, team: seat.team ?? undefined } : null;
    const heldFor = likelyRematchers(room, nowMs);
    return { code, entrant, expected: heldFor.length, heldFor, screen: room.screen?.player };
  }

  /** The join code of the rematch, if this player has asked for it. */
  successorFor(player: string): string | null {
    return this.#room.seatOf(player)?.wantsRematch ? this.#room.lifecycle.successor : null;
  }

  checkMayHaveReplay(player: string): void {
    const { replays } = this.#room.policy;
    if (replays === "anyone") return;
    if (replays === "operator") fail("forbidden", "This game gives its replays only to its operator.");
    if (!this.#playedSeatOf(player) && !this.#room.departed.some((one) => one.player === player))
      fail("forbidden", "You did not play in this match.");
  }

  #playedSeatOf(player: string): Seat | undefined {
    const seat = this.#room.seatOf(player);
    return seat?.hasArrived ? seat : undefined;
  }

  #spectatorOf(player: string): Spectator | undefined {
    return this.#room.spectators.find((one) => one.player === player);
  }

  #addSpectator(player: string, nowMs: number): Spectator {
    const room = this.#room;
    if (room.spectators.length >= MAX_SPECTATORS && player !== room.screenPlayer) {
      const [absent] = room.wasNoShow(player) ? [] : this.#passes.givingWay(room.spectators, nowMs);
      this.#passes.revoke(absent ?? fail("full", `This match has its ${MAX_SPECTATORS} spectators.`));
    }
    return room.addSpectator(player, nowMs);
  }

  #checkRoute(entrants: readonly Entrant[], { by, creates }: AdmissionRoute): void {
    const { init, ended } = this.#room.lifecycle;
    if (creates && ended?.result.outcome === "error")
      fail("ended", "The game's rules threw an error. The server's log has it.");
    const orWatch = this.#room.policy.spectators ? " You can watch it." : "";
    const mustHoldSeat = by === "return" || (by === "code" && init.queue !== null);
    const holdsSeat = ({ player }: Entrant): boolean =>
      (this.#room.seatOf(player)?.presence ?? "leaving") !== "leaving";
    if (mustHoldSeat && !ended && !entrants.every(holdsSeat))
      fail("locked", `That match takes players only from its queue.${orWatch}`);
    if (init.lineUp && !ended && !entrants.every(({ player }) => this.#room.lifecycle.placeOf(player)))
      fail("locked", `That match is reserved for other players.${orWatch}`);
  }

  #checkMayEnter(player: string): void {
    const result = this.#room.lifecycle.ended?.result;
    if (result) fail("ended", `This match has ended.${result.outcome === "error" ? ` ${result.reason}` : ""}`);
    if (this.#room.wasKicked(player)) fail("kicked", "You were removed from this match.");
  }

  /** Gives each player of the line-up their own seat: the one held for them, or the same again if they have lost it. */
  #seatNamed(party: readonly Entrant[], route: AdmissionRoute, nowMs: number): void {
    const room = this.#room;
    for (const { player } of party) {
      this.#checkMayEnter(player);
      if (!room.seatOf(player) && this.#seating.isPastDropIn) fail("locked", "This match has already started.");
    }
    checkVetted(party, route);
    for (const entrant of party) {
      const { seat, team, name = entrant.name } = room.lifecycle.placeOf(entrant.player)!;
      const holder = room.seatNumbered(seat);
      if (holder?.isBot) room.release(holder, "left", "");
      if (holder && !holder.isBot) room.change(holder, () => holder.claim(name, entrant.profile, nowMs));
      else room.addSeat({ ...entrant, name }, team, nowMs, { seat });
    }
  }

  #seatParty(party: readonly Entrant[], route: AdmissionRoute, nowMs: number): void {
    const [room, seating] = [this.#room, this.#seating];
    const { teams } = room.game;
    for (const { player, team } of party) {
      this.#checkMayEnter(player);
      if (team !== undefined && !teams.includes(team))
        fail("bad_team", `There is no such team. The teams are: ${teams.join(", ") || "none"}.`);
    }
    const deciding = stillDeciding(room, nowMs);
    const isExpected = party.every(({ player }) => deciding.includes(player));
    if (seating.isClosedToNewcomers && !isExpected)
      fail("locked", room.isLocked ? "The host has locked this match." : "This match has already started.");
    const givingWay = this.#findRoom(party, isExpected ? 0 : deciding.length, nowMs);
    checkVetted(party, route);
    for (const seat of givingWay) this.#passes.revoke(seat);

    // A queue's group is the whole match, and not a party that belongs on one team.
    const partyTeam = room.lifecycle.init.queue ? null : seating.smallestTeam(room.people);
    for (const entrant of party) {
      const { team = partyTeam ?? undefined } = entrant;
      // A queue has balanced its teams already, and they may be of unequal sizes.
      const isGranted = team !== undefined && (room.lifecycle.init.queue || seating.openSeats(team) > 0);
      const granted = isGranted ? team : seating.smallestTeam(room.people);
      if (room.seats.length >= seating.capacity) seating.dismissBot(granted);
      room.addSeat(entrant, granted, nowMs);
    }
  }

  /** The absent players' seats that must be freed for the party, besides `heldSeats`. Throws `"full"` if they are too few. */
  #findRoom(party: readonly Entrant[], heldSeats: number, nowMs: number): Seat[] {
    const room = this.#room;
    const lacking = room.people.length + heldSeats + party.length - this.#seating.capacity;
    if (lacking <= 0) return [];
    // No-shows could otherwise keep a room full by taking each other's seats.
    const absent = party.some(({ player }) => room.wasNoShow(player)) ? [] : this.#passes.givingWay(room.people, nowMs);
    if (absent.length < lacking) fail("full", "This match is full.");
    const isWanted = (seat: Seat): number => Number(party.some(({ team }) => team === seat.team));
    return absent.sort((a, b) => isWanted(b) - isWanted(a)).slice(0, lacking);
  }
}
