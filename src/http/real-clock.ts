import type { Clock } from "../matchmaking/ports.ts";

/** For matchmaking, whose timers take a delay. */
export const REAL_CLOCK: Clock = {
  now: () => Date.now(),
  setTimer(delayMs, callback) {
    const timer = setTimeout(callback, delayMs);
    return () => clearTimeout(timer);
  },
};

/** For matches, whose timers take a time. */
export const MATCH_CLOCK = {
  now: (): number => Date.now(),
  setTimer: (callback: () => void, atMs: number): (() => void) =>
    REAL_CLOCK.setTimer(Math.ceil(atMs - Date.now()), callback),
};
