import { ALARM_EVERY_MS } from "../../cloudflare/lifecycle/alarm-lease.ts";
import type { Game } from "../../core/game/game.ts";
import { WRITE_EVERY_MS } from "../../match/persistence/write-scheduler.ts";
import type { Usage } from "../../testing/cost.ts";

interface Seen {
  readonly matchMs: number;
  readonly matchTicks: number;
  readonly messagesUp: number;
}

/** Estimates billed usage. A client sees only messages and ticks, so alarms and writes are derived from the mode. */
export function projectUsage({ mode }: Game, { matchMs, matchTicks, messagesUp }: Seen): Usage {
  // Bots never pause for long enough to let a match hibernate.
  const measured = { messagesIn: messagesUp, awakeMs: matchMs, elapsedMs: matchMs };
  // Each move is stored at once, and at worst it moves the alarm too.
  if (mode === "turns") return { ...measured, alarms: 0, rowsWritten: 2 * matchTicks };
  const alarms = matchMs / ALARM_EVERY_MS;
  return { ...measured, alarms, rowsWritten: matchMs / WRITE_EVERY_MS + alarms };
}
