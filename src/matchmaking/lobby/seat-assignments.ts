// The match to which a Lobby last sent each player, so that a player who asks again after a reload gets the same seat.
import type { Game } from "../../core/game/game.ts";
import type { Pass } from "../../core/protocol/messages.ts";
import type { Entrant, Listing } from "../../match/ports.ts";
import type { Region } from "../regions.ts";
import type { Services } from "../services.ts";
import type { ExpiringStore } from "./expiring-store.ts";

/** A turn-based match keeps a seat for days, so its assignment lasts longer. */
const ASSIGNMENT_TTL_MS = { turns: 30 * 86_400_000, other: 86_400_000 };

/** A `scope` names quickPlay or one pool of a queue. A player has one assignment in each. */
export class SeatAssignments {
  readonly #game: Game;
  readonly #store: ExpiringStore;
  readonly #services: Services;

  constructor(game: Game, store: ExpiringStore, services: Services) {
    this.#services = services;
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

  /**
   * The player's seat in that match, or null if they hold none or the match has ended. `region` places the Match
   * object, since a restart may have come between storing the assignment and making the match.
   */
  async reclaim(code: string, entrant: Entrant, region?: Region): Promise<{ pass: Pass; listing: Listing } | null> {
    const call = this.#services.matchAt(this.#game.name, code, region);
    const answer = await call((match) => match.admit({ entrants: [entrant], by: "return" }));
    // An ended match keeps its seats for the replay, but a player who asks again wants to play.
    if (answer.refusal || answer.listing!.phase === "ended") return null;
    return { pass: { code, ...answer.value[0]! }, listing: answer.listing! };
  }
}
