// The only place where the client looks at a game's mode. Everything else asks the strategy, or the replica.
import type { Game } from "../../src/core/game/game.ts";

/** When snapshots run out, the others keep moving for this long. A longer guess is more often wrong than useful. */
const MAX_EXTRAPOLATION_MS = 100;

export interface ModeStrategy {
  /** Whether the client runs the rules on the server's tick records, in place of receiving snapshots. */
  readonly simulates: boolean;
  /** Whether ticks come only from commands and timers. Time then runs between ticks, and nothing moves. */
  readonly eventDriven: boolean;
  /** The longest that a ticking server leaves between two messages. */
  readonly quietMs: number;
  /** How far past the newest confirmed tick the others may be drawn. A simulated world is never extrapolated. */
  readonly extrapolationTicks: number;
}

export function strategyOf({ mode, lockstep, tickRate, sendRate }: Game): ModeStrategy {
  const simulates = mode === "lockstep";
  const strictMs = (simulates && lockstep.strictMs) || 0;
  return {
    simulates,
    eventDriven: mode === "turns",
    quietMs: 1000 / sendRate + strictMs,
    extrapolationTicks: simulates ? 0 : MAX_EXTRAPOLATION_MS / (1000 / tickRate),
  };
}
