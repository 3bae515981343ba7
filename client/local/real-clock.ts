import type { Clock } from "../../src/runtime/ports.ts";
import { setTimer } from "../connection/environment.ts";

/** The real clock and timers. It is monotonic, so its zero is the start of the page or the process, not 1970. */
export const REAL_CLOCK: Clock = {
  now: () => performance.now(),
  setTimer: (callback, atMs) => setTimer(callback, Math.max(1, Math.ceil(atMs - performance.now()))),
};
