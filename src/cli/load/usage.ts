import { ALARM_EVERY_MS } from "../../cloudflare/lifecycle/alarm-lease.ts";
import type { Game } from "../../core/game/game.ts";
import { WRITE_EVERY_MS } from "../../match/persistence/write-scheduler.ts";
import type { Usage } from "../../runtime/cost.ts";
import { EVENT_MS } from "../../testing/awake-meter.ts";

/** A run is usually shorter than a match. Matchmaking is spread over this long, unless matches finished sooner. */
const ASSUMED_MATCH_MS = 600_000;

interface Seen {
  readonly matchMs: number;
  readonly matchTicks: number;
  readonly messagesUp: number;
  readonly bytesUp: number;
  readonly bytesDown: number;
  readonly playerMs: number;
  readonly matches: { readonly finished: number };
}

/** Estimates billed usage. A client sees only messages and ticks, so alarms and writes are derived from the mode. */
export function projectUsage({ mode }: Game, seen: Seen): Usage {
  const { matchMs, matchTicks, messagesUp } = seen;
  const playersInMatch = seen.playerMs / matchMs;
  const matches = Math.max(seen.matches.finished, matchMs / ASSUMED_MATCH_MS);
  const common = {
    messagesIn: messagesUp,
    elapsedMs: matchMs,
    matches,
    joins: matches * playersInMatch,
    // A replay holds the inputs and a state now and then. What one player is sent stands in for the states.
    storedBytes: seen.bytesUp + seen.bytesDown / Math.max(1, playersInMatch),
    // Bots never pause for long enough to let a match hibernate, so it never reads its rows back.
    rowsRead: 0,
  };
  // Each move is stored at once, and at worst it moves the alarm too. The time between moves is not billed.
  if (mode === "turns")
    return { ...common, alarms: 0, rowsWritten: 2 * matchTicks, awakeMs: Math.min(matchMs, messagesUp * EVENT_MS) };
  const alarms = matchMs / ALARM_EVERY_MS;
  return { ...common, alarms, rowsWritten: matchMs / WRITE_EVERY_MS + alarms, awakeMs: matchMs };
}
