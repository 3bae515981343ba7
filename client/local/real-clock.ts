import type { Clock } from "../../src/runtime/ports.ts";

/** The real clock and timers. It is monotonic, so its zero is the start of the page or the process, not 1970. */
export const REAL_CLOCK: Clock = {
  now: () => performance.now(),
  setTimer(callback, atMs) {
    const timer = setTimeout(callback, Math.max(0, Math.ceil(atMs - performance.now())));
    return () => clearTimeout(timer);
  },
};
