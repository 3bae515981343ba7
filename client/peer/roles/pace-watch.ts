import type { Game } from "../../../src/core/game/game.ts";

/** The pace is judged over this long, and a page is slow if two such spans in a row fall short. Loading may spoil one. */
const SPAN_MS = 2000;
const MIN_SHARE_OF_RATE = 0.75;

/** Notices that the authority's page cannot keep the tick rate. */
export class PaceWatch {
  readonly #game: Game;
  #since: { readonly atMs: number; readonly tick: number } | null = null;
  #wasShort = false;

  constructor(game: Game) {
    this.#game = game;
  }

  isSlow(tick: number, nowMs: number): boolean {
    const { tickRate, lockstep } = this.#game;
    const since = (this.#since ??= { atMs: nowMs, tick });
    const spanMs = nowMs - since.atMs;
    // Strict lockstep waits for its slowest player, which is no fault of the authority's.
    if (spanMs < SPAN_MS || lockstep.strictMs) return false;
    const wasShort = this.#wasShort;
    this.#wasShort = tick - since.tick + 1 < (MIN_SHARE_OF_RATE * tickRate * spanMs) / 1000;
    this.#since = { atMs: nowMs, tick };
    return wasShort && this.#wasShort;
  }
}
