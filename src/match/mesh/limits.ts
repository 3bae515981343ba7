// How long a mesh waits for a member, and how much it holds meanwhile.
import type { Game } from "../../core/game/game.ts";

/** Everyone pauses while a part is missing, so this is short. It is still several times the longest burst of loss. */
const SILENCE_MS = 1000;
/** Added to the window, for the slowest link that a mesh can be played over. */
const ROUND_TRIP_MS = 1000;

/** So many players send each periodic checkpoint, so that the anchor takes no one page's word for it. */
export const CHECKPOINT_SENDERS = 2;
/** Members are handed the match at different moments, so the first tick waits this much longer. */
export const START_MS = 500;
/** One member's parts that a page holds. An honest member sends 100 KB a second at most, for a few seconds of ticks. */
export const MAX_HELD_BYTES = 4 * 1024 * 1024;

/** How long a tick waits for a member's part before the member counts as silent. */
export function silenceMsOf({ lockstep }: Game): number {
  return SILENCE_MS + (lockstep.strictMs ?? 0);
}

/** How many ticks a member may contribute beyond the last that it has confirmed. No two players are further apart. */
export function windowTicksOf(game: Game): number {
  return Math.ceil(((silenceMsOf(game) + ROUND_TRIP_MS) * game.tickRate) / 1000);
}
