// Where a Lobby last sent each player, so that one who asks again after a reload gets the same seat.
import { matchAt } from "../../cloudflare/stubs.ts";
import type { Game } from "../../core/game/game.ts";
import type { Pass } from "../../core/protocol/messages.ts";
import type { Entrant, Listing } from "../../match/ports.ts";
import type { Region } from "../regions.ts";
import type { ExpiringStore } from "../storage/migrations.ts";

/** A seat in turns mode is kept for days. */
const ASSIGNMENT_TTL_MS = { turns: 30 * 86_400_000, other: 86_400_000 };

/** A `scope` is quickPlay's or one queue's, and each remembers its own. */
export class SeatAssignments {
  readonly #game: Game;
  readonly #store: ExpiringStore;

  constructor(game: Game, store: ExpiringStore) {
    this.#game = game;
    this.#store = store;
  }

  remember(scope: string, player: string, code: string): void {
    this.#store.set(
      `${scope}:${player}`,
      code,
      this.#game.mode === "turns" ? ASSIGNMENT_TTL_MS.turns : ASSIGNMENT_TTL_MS.other,
    );
  }

  codeOf(scope: string, player: string): string | undefined {
    return this.#store.get(`${scope}:${player}`);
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
