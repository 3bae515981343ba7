import type { Assembly } from "./assemble.ts";
import type { Deadlines } from "./deadlines.ts";
import type { Pacing } from "./pacing/pacing.ts";
import type { Schedule } from "./ports.ts";

/** A report leaves only once the result is stored. If a crash comes in between, the match wakes this soon. */
const REPORT_WAKE_MS = 1000;

/** Collects when each part of a match next needs a poll. Null when the match is over for good. */
export function planSchedule(
  match: Assembly,
  pacing: Pacing,
  deadlines: Deadlines,
  replayKeepMs: number,
): Schedule | null {
  const { room, writes, connections, intake, broadcaster, backend, registry, operator } = match;
  const { nowMs } = deadlines;
  const { clock, nextTickMs, timerMs } = pacing.plan(deadlines);
  if (clock !== "running" && !writes.holdsSends) deadlines.wakeAt(broadcaster.nextWelcomeMs);
  if (writes.holdsSends && room.lifecycle.reportAttempts !== null) deadlines.wakeAt(nowMs + REPORT_WAKE_MS);
  const deletionMs = room.lifecycle.deletionMs(replayKeepMs);
  const mayDelete = backend.waitingCalls === 0 && deadlines.reachedOrWake(deletionMs);
  if (mayDelete && deadlines.reachedOrWake(registry?.keepUntilMs ?? -Infinity)) return null;
  if (backend.tickDueMs > nowMs) deadlines.wakeAt(backend.tickDueMs);
  const writeMs = clock === "running" ? Infinity : writes.dueAtMs(nowMs, null);
  return {
    clock,
    nextTickMs,
    deadlineMs: deadlines.earliestMs,
    timerMs: Math.min(
      timerMs,
      writeMs,
      connections.helloDeadlineMs,
      backend.timerMs,
      room.recovery.watchEndMs,
      operator.timerMs,
      intake.screenDueMs,
      registry?.timerMs ?? Infinity,
    ),
  };
}
