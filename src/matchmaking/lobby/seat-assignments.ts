// The match to which a Lobby last sent each player, so that a player who asks again after a reload gets the same seat.
import { fail } from "../../core/errors.ts";
import type { Game } from "../../core/game/game.ts";
import type { Pass } from "../../core/protocol/messages.ts";
import type { Entrant, Listing } from "../../match/ports.ts";
import type { Region } from "../regions.ts";
import type { Services } from "../services.ts";
import type { ExpiringStore } from "./expiring-store.ts";

/** A turn-based match keeps a seat for days, so its assignment lasts longer. */
const ASSIGNMENT_TTL_MS = { turns: 30 * 86_400_000, other: 86_400_000 };
/** Bounds the calls of one request. A longer chain of rematches is taken up where the last request stopped. */
const MAX_REMATCH_HOPS = 32;
/** More than one room is remembered, or a player would be sent back and forth between two that are stuck. */
const MAX_LEFT_ROOMS = 8;
/** Long enough to find another match, after which a room that still waits is worth another try. */
const LEFT_TTL_MS = 600_000;

/** The start of the key of a queue's assignment, up to the player's id: its pool is a JSON array that holds no other. */
const QUEUE_SCOPE = /^queue:(?:"(?:[^"\\]|\\.)*"|[^"\]])*\]/;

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
    this.#store.set(`${scope}:${player}`, code, this.#ttlMs);
  }

  /** Puts back what `codeOf` gave earlier. */
  restore(scope: string, player: string, code: string | undefined): void {
    if (code === undefined) this.#store.delete(`${scope}:${player}`);
    else this.remember(scope, player, code);
  }

  codeOf(scope: string, player: string): string | undefined {
    return this.#store.get(`${scope}:${player}`);
  }

  /** Stores the first and last match of the player's chain of rematches, since those between may delete themselves. */
  followRematch(player: string, from: string, to: string): void {
    const [first, last] = this.#chainOf(player);
    if (last !== to) this.#store.set(`rematch:${player}`, `${last === from ? first : from} ${to}`, this.#ttlMs);
  }

  /**
   * The player's seat in the match of their assignment, or in the rematch that they went on to. Null if they hold
   * none. `hint` places the Match object, since a restart may have come between storing the assignment and making it.
   */
  async reclaim(
    scope: string,
    entrant: Entrant,
    edition?: string,
    hint?: Region,
  ): Promise<{ pass: Pass; listing: Listing; isRematch: boolean } | null> {
    const { player } = entrant;
    const assigned = this.codeOf(scope, player);
    if (assigned === undefined) return null;
    const [first, last] = this.#chainOf(player);
    let code = first === assigned ? last! : assigned;
    // The matches know their successors too, which covers a rematch that this Lobby did not hear of.
    for (let hop = 0; hop < MAX_REMATCH_HOPS; hop++) {
      if (hop > 0) this.remember(scope, player, code);
      const call = this.#services.matchAt(this.#game.name, code, hint);
      const answer = await call((match) => match.admit({ entrants: [entrant], by: "return", edition }));
      if (answer.successor) code = answer.successor;
      // The seat is there, but the match and the page differ in edition. A second seat would abandon it.
      else if (answer.refusal?.code === "busy" || answer.refusal?.code === "update_needed")
        fail(answer.refusal.code, answer.refusal.message);
      // An ended match keeps its seats for the replay, but a player who asks again wants to play.
      else if (answer.refusal || answer.listing!.phase === "ended") return null;
      else return { pass: { code, ...answer.value[0]! }, listing: answer.listing!, isRematch: !!answer.isRematch };
    }
    return fail("busy", "The search for this player's seat is not finished. Ask again.");
  }

  /** The last few matches in which quickPlay has found that the player no longer has a seat. */
  leftBy(player: string): string[] {
    return this.#store.get(`left:${player}`)?.split(" ") ?? [];
  }

  noteLeft(player: string, code: string): void {
    const codes = new Set([code, ...this.leftBy(player)]);
    this.#store.set(`left:${player}`, [...codes].slice(0, MAX_LEFT_ROOMS).join(" "), LEFT_TTL_MS);
  }

  /** Every match that a note about the player names. */
  codesOf(player: string): string[] {
    return this.#keysOf(player).flatMap((key) => this.#store.get(key)?.split(" ") ?? []);
  }

  forget(player: string): void {
    for (const key of this.#keysOf(player)) this.#store.delete(key);
  }

  /** A deploy may have removed a queue, so the pools are found in storage. That reads one row for each. */
  #keysOf(player: string): string[] {
    const scopes = ["seat", "rematch", "left"];
    // ";" sorts straight after ":", and so after every key of that scope.
    for (
      let after = "queue:", scope;
      (scope = QUEUE_SCOPE.exec(this.#store.keyAfter(after) ?? "")?.[0]);
      after = `${scope};`
    )
      scopes.push(scope);
    return scopes.map((scope) => `${scope}:${player}`);
  }

  get #ttlMs(): number {
    return this.#game.mode === "turns" ? ASSIGNMENT_TTL_MS.turns : ASSIGNMENT_TTL_MS.other;
  }

  #chainOf(player: string): string[] {
    return this.#store.get(`rematch:${player}`)?.split(" ") ?? [];
  }
}
