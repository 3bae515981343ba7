import type { Scheduler } from "./ports.ts";

/** The scheduler for a place where a match stays in memory and timers can be trusted, such as a page or a process. */
export const TIMER_SCHEDULER: Scheduler = {
  permit: () => "run",
  plan({ clock, nextTickMs, deadlineMs, timerMs }, nowMs) {
    // A ticking match checks its deadlines as it ticks.
    if (clock === "running") return nextTickMs;
    return clock === "wanted" ? nowMs : Math.min(deadlineMs, timerMs);
  },
};
