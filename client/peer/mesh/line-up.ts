// Who contributes what to a term's ticks. Every member works it out alike from the handover.
import type { RosterEntry } from "../../../src/core/game/context.ts";
import type { State } from "../../../src/core/simulation/state.ts";
import { BRIEF_ABSENCE_MS } from "../../../src/match/inputs/tick-record-builder.ts";
import type { Room } from "../../../src/match/room/room.ts";

export interface Member {
  readonly peer: number;
  readonly alias: string;
  /** Null for a spectator. */
  readonly seat: number | null;
}

/** A member with a seat. The first also speaks for every seat that has no member: bots, and those who are absent. */
export interface Player {
  readonly peer: number;
  /** The seats that its parts have moves for, its own first. */
  readonly seats: readonly number[];
}

export class LineUp {
  readonly players: readonly Player[];
  /** For each seat with no member, the first tick that a bot plays it in. */
  readonly #botTicks = new Map<number, number>();

  /** `room` is as it was handed over, so an absent player's time counts from the start of the term. */
  constructor(members: readonly Member[], { roster, tick }: State, { game, policy }: Room) {
    const seated = members.filter(({ seat }) => seat !== null).sort((a, b) => a.seat! - b.seat!);
    const waitTicks = policy.botsTakeOver ? Math.ceil((BRIEF_ABSENCE_MS * game.tickRate) / 1000) : Infinity;
    for (const { seat, bot } of roster)
      if (!seated.some((member) => member.seat === seat)) this.#botTicks.set(seat, tick + (bot ? 0 : waitTicks));
    const others = [...this.#botTicks.keys()];
    this.players = seated.map(({ peer, seat }, place) => ({ peer, seats: [seat!, ...(place === 0 ? others : [])] }));
  }

  /** A peer's place among the players, or -1 for a spectator. */
  placeOf(peer: number): number {
    return this.players.findIndex((player) => player.peer === peer);
  }

  hasMember(seat: number): boolean {
    return !this.#botTicks.has(seat);
  }

  isBotAt(seat: number, tick: number): boolean {
    return tick >= (this.#botTicks.get(seat) ?? Infinity);
  }

  /** The entries that the next tick changes: a bot takes over, or the edge had yet to record who is connected. */
  rosterChanges({ roster, tick }: State): RosterEntry[] {
    return roster.flatMap((entry) => {
      const [bot, connected] = [this.isBotAt(entry.seat, tick + 1), this.hasMember(entry.seat)];
      return entry.bot === bot && entry.connected === connected ? [] : [{ ...entry, bot, connected }];
    });
  }
}
