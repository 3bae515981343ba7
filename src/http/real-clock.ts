import type { Clock } from "../matchmaking/ports.ts";
import type { Clock as MatchClock } from "../runtime/ports.ts";

/** For matchmaking, whose timers take a delay. */
export const REAL_CLOCK: Clock = {
  now: () => Date.now(),
  setTimer(delayMs, callback) {
    const timer = setTimeout(callback, delayMs);
    return () => clearTimeout(timer);
  },
};

/** For matches, whose timers take a time. */
export const MATCH_CLOCK: MatchClock = {
  now: () => Date.now(),
  setTimer: (callback, atMs) => REAL_CLOCK.setTimer(Math.ceil(atMs - Date.now()), callback),
};
