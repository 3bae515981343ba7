import type { Clock } from "../matchmaking/ports.ts";

export const REAL_CLOCK: Clock = {
  now: () => Date.now(),
  setTimer(delayMs, callback) {
    const timer = setTimeout(callback, delayMs);
    return () => clearTimeout(timer);
  },
};
