// Where a Lobby last sent each player, so that one who asks again after a reload gets the same seat.
import { matchAt } from "../../cloudflare/stubs.ts";
import type { Game } from "../../core/game/game.ts";
import type { Pass } from "../../core/protocol/messages.ts";
import type { Entrant, Listing } from "../../match/ports.ts";
import type { Region } from "../regions.ts";
import type { Notes } from "../storage/migrations.ts";

/** A seat in turns mode is kept for days. */
const REMEMBER_MS = { turns: 30 * 86_400_000, other: 86_400_000 };

/** A `way` is quickPlay's or one queue's, and each remembers its own. */
export class GivenSeats {
  readonly #game: Game;
  readonly #notes: Notes;

  constructor(game: Game, notes: Notes) {
    this.#game = game;
    this.#notes = notes;
  }

  remember(way: string, player: string, code: string): void {
    this.#notes.set(`${way}:${player}`, code, this.#game.mode === "turns" ? REMEMBER_MS.turns : REMEMBER_MS.other);
  }

  codeOf(way: string, player: string): string | undefined {
    return this.#notes.get(`${way}:${player}`);
  }

  /** The seat that a player still holds in that match, if it is still on. `region` places a match that is yet to be made. */
  async reclaim(code: string, entrant: Entrant, region?: Region): Promise<{ seated: Pass; listing: Listing } | null> {
    const answer = await matchAt(
      this.#game.name,
      code,
      region,
    )((match) => match.admit({ entrants: [entrant], by: "return" }));
    // An ended match keeps its seats for the replay, but a player who asks again wants to play.
    if (answer.refusal || answer.listing!.phase === "ended") return null;
    return { seated: { code, ...answer.value[0]! }, listing: answer.listing! };
  }
}
