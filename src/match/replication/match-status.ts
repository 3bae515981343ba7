// What every client is told about a match besides its world: its phase, its roster and its open sealed rounds.
import type { Result } from "../../core/game/context.ts";
import { HEARTBEAT_MS, type Notice, type RosterNotice } from "../../core/protocol/messages.ts";
import type { Round } from "../../core/simulation/sealed/round.ts";
import type { Simulation } from "../../core/simulation/simulation.ts";
import type { Room } from "../room/room.ts";

/** What one server object is said to handle. Clients of a large match send less often, to stay within it. */
const INCOMING_MESSAGES_A_SECOND = 1000;

export interface MatchStatus extends Readonly<Pick<Notice, "phase" | "ticking" | "inputEvery" | "locked">> {
  readonly roster: readonly RosterNotice[];
  readonly rounds: readonly Round[];
  readonly result: Result | undefined;
}

/** What a client assumes until it is told otherwise. */
export const ASSUMED_STATUS: MatchStatus = { inputEvery: 1, locked: false, roster: [], rounds: [], result: undefined };

/** Builds a match's status. Each part that did not change stays the same object, so connections compare by identity. */
export class StatusTracker {
  readonly #simulation: Simulation;
  readonly #room: Room;
  #status = ASSUMED_STATUS;
  #allRounds: readonly Round[] = [];

  constructor(simulation: Simulation, room: Room) {
    this.#simulation = simulation;
    this.#room = room;
  }

  refresh(ticking: boolean, minInputEvery: number): MatchStatus {
    const { game, lifecycle, seats, spectators, isLocked: locked } = this.#room;
    const old = this.#status;
    // A spectator sends nothing but heartbeats.
    const leftForPlayers = INCOMING_MESSAGES_A_SECOND - (spectators.length * 1000) / HEARTBEAT_MS;
    let connected = 0;
    for (const seat of seats) if (seat.isConnected) connected++;
    const inputEvery = Math.max(minInputEvery, Math.ceil((connected * game.tickRate) / leftForPlayers));
    const [{ phase, ended }, roster, rounds] = [lifecycle, this.#roster(old.roster), this.#rounds(old.rounds)];
    const isSameRoom = phase === old.phase && locked === old.locked && roster === old.roster && rounds === old.rounds;
    if (isSameRoom && ticking === old.ticking && inputEvery === old.inputEvery) return old;
    return (this.#status = { phase, ticking, inputEvery, locked, roster, rounds, result: ended?.result });
  }

  #roster(before: readonly RosterNotice[]): readonly RosterNotice[] {
    const room = this.#room;
    const hostSeat = room.host;
    const roster = this.#simulation.state.roster.map((recorded, place) => {
      const seat = room.seatNumbered(recorded.seat);
      // No tick runs after the end, so the rules' roster no longer says who is there.
      const connected = seat?.isConnected ?? false;
      const entry = room.lifecycle.ended ? { ...recorded, bot: recorded.bot && !connected, connected } : recorded;
      const host = seat !== undefined && seat === hostSeat;
      const ready = seat?.isReady ?? false;
      const rematch = seat?.wantsRematch ?? false;
      const old = before[place];
      const sameFlags = old?.host === host && old.ready === ready && old.rematch === rematch;
      const sameEntry = sameFlags && old.seat === entry.seat && old.name === entry.name && old.team === entry.team;
      return sameEntry && old.bot === entry.bot && old.connected === entry.connected
        ? old
        : { ...entry, host, ready, rematch };
    });
    return roster.length === before.length && roster.every((entry, place) => entry === before[place]) ? before : roster;
  }

  /** Open rounds are shown without their reveals, so that the last player to reveal learns nothing first. */
  #rounds(before: readonly Round[]): readonly Round[] {
    const { rounds } = this.#simulation.state;
    if (rounds === this.#allRounds) return before;
    this.#allRounds = rounds;
    return rounds.map((round) => ({ ...round, reveals: [] }));
  }
}
