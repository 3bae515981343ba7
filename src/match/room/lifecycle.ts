// The end of a match's life: when it is given up, how its result leaves, and when it deletes itself.
import type { Result } from "../../core/game/context.ts";
import type { Game } from "../../core/game/game.ts";
import type { Deadlines } from "../deadlines.ts";
import type { MatchReport } from "../ports.ts";
import { type Room, isPerson } from "./room.ts";
import type { Seating } from "./seating.ts";

const DAY_MS = 86_400_000;
/** An invite link still works for a while after its sender has gone. */
const EMPTY_MS = 60_000;
const MAX_LIFETIME_MS = DAY_MS / 2;
const MAX_TURNS_LIFETIME_MS = 365 * DAY_MS;
/** However long its grace period, a match that nobody has opened for this long is over. */
const DESERTED_MS = 30 * DAY_MS;
/** A match that never started has no replay worth keeping; this lets its clients hear why it ended. */
const UNSTARTED_KEEP_MS = 60_000;
const FIRST_RETRY_MS = 5000;
const MAX_RETRY_MS = 3_600_000;
/** A result that cannot be delivered must not keep its match alive for ever. */
const MAX_DELIVERY_MS = 30 * DAY_MS;

export function unranked(outcome: Result["outcome"], reason: string): Result {
  return { outcome, reason, ranks: [] };
}

/** The result of a match that should end although no rule has ended it. */
export function overdueResult(game: Game, room: Room, seating: Seating, deadlines: Deadlines): Result | null {
  const lifetimeMs = game.mode === "turns" ? MAX_TURNS_LIFETIME_MS : MAX_LIFETIME_MS;
  if (deadlines.passed(room.createdAtMs + lifetimeMs))
    return unranked("expired", "The match reached its greatest age.");
  const fillable = room.seats.some(isPerson) ? Math.max(room.seats.length, seating.botTarget) : 0;
  if (!seating.started && seating.queueHasSettled && fillable < game.seats.min) return unranked("abandoned", "no_show");
  const lastSeenMs = Math.max(...room.seats.filter(isPerson).map((seat) => seat.awaySinceMs ?? Infinity));
  const givenUpAtMs = room.emptySinceMs === null ? lastSeenMs + DESERTED_MS : room.emptySinceMs + EMPTY_MS;
  const nobodyCame = room.init.queue !== null && room.firstArrivalMs === null;
  return deadlines.passed(givenUpAtMs) ? unranked("abandoned", nobodyCame ? "no_show" : "Everyone left.") : null;
}

export function reportOf(game: Game, { init, seats, departed }: Room, result: Result, nowMs: number): MatchReport {
  const present = seats
    .filter(({ joined }) => joined)
    .map(({ seat, player, name, team }) => {
      const rank = result.ranks.find((entry) => entry.seat === seat)?.rank ?? result.ranks.length + 1;
      return { player, name, team, rank, left: false };
    });
  const last = Math.max(0, ...present.map(({ rank }) => rank)) + 1;
  const gone = departed.filter(({ player }) => !present.some((one) => one.player === player));
  const players = [
    ...present.sort((a, b) => a.rank - b.rank),
    ...gone.map((one) => ({ ...one, rank: last, left: true })),
  ];
  return {
    matchId: init.id,
    game: game.name,
    code: init.code,
    queue: init.queue?.name ?? null,
    rated: init.queue?.rated === true && result.outcome === "finished",
    endedAtMs: nowMs,
    outcome: result.outcome,
    reason: result.reason,
    players: result.outcome === "finished" ? players : players.map((one) => ({ ...one, rank: null })),
  };
}

/** The report, if it is time to try delivering it. */
export function dueReport({ outbox }: Room, deadlines: Deadlines): MatchReport | undefined {
  if (!outbox || !deadlines.passed(outbox.dueMs)) return undefined;
  outbox.dueMs = deadlines.nowMs + Math.min(MAX_RETRY_MS, FIRST_RETRY_MS * 2 ** outbox.attempts++);
  deadlines.wakeAt(outbox.dueMs);
  return outbox.report;
}

export function shouldDelete(
  { ended, outbox }: Room,
  started: boolean,
  replayKeepMs: number,
  deadlines: Deadlines,
): boolean {
  const keepMs = Math.max(UNSTARTED_KEEP_MS, started ? replayKeepMs : 0, outbox ? MAX_DELIVERY_MS : 0);
  return ended !== null && deadlines.passed(ended.atMs + keepMs);
}
