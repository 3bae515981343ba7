// The results that no rule gave, and the report of any result.
import type { StoredReport } from "../../core/formats/stored-room.ts";
import type { Result } from "../../core/game/context.ts";
import type { Deadlines } from "../deadlines.ts";
import type { Room } from "./room.ts";
import type { Seating } from "./seating.ts";

/** An invite link still works for this long after its sender has gone. */
const EMPTY_MS = 60_000;
/** A spectator may be the first to follow a rematch. It then waits for longer than the result stays on the screens. */
const UNOPENED_REMATCH_MS = 600_000;
/** However long its grace period, a match that nobody has opened for this long is over. */
const DESERTED_MS = 30 * 86_400_000;

export function unranked(outcome: Result["outcome"], reason: string): Result {
  return { outcome, reason, ranks: [] };
}

/** The result of a match that is too old or has lost its players. Null while it may go on. */
export function timedOutResult(room: Room, seating: Seating, deadlines: Deadlines): Result | null {
  const { game, policy, lifecycle, people, emptySinceMs } = room;
  const { init, createdAtMs, holdEndMs } = lifecycle;
  // Neither a hold nor a shared screen's wait for its first player counts towards the match's age.
  const bornMs = room.screenPlayer === null ? Math.max(createdAtMs, holdEndMs) : (room.firstArrivalMs ?? Infinity);
  if (deadlines.reachedOrWake(bornMs + policy.maxLifetimeMs))
    return unranked("expired", "The match reached its greatest age.");
  const fillable = people.length > 0 ? Math.max(room.seats.length, seating.botTarget) : 0;
  const isFinalLineUp = !lifecycle.hasStarted && seating.hasSettled(deadlines.nowMs);
  if (isFinalLineUp && (fillable < game.seats.min || seating.wouldLeaveTeamEmpty(deadlines.nowMs)))
    return unranked("abandoned", "no_show");
  if (room.screen && people.length === 0 && !seating.isPastDropIn) return null;
  if (init.holdMs !== undefined && emptySinceMs !== null && !seating.isPastDropIn) {
    const isUnopened = room.firstArrivalMs === null;
    if ((isUnopened || init.lineUp) && !deadlines.reachedOrWake(holdEndMs)) return null;
    if (isUnopened) return unranked("abandoned", "no_show");
  }
  const lastSeenMs = Math.max(holdEndMs, ...people.map((seat) => seat.awaySinceMs ?? Infinity));
  const emptyMs = init.heldFor && room.firstArrivalMs === null ? UNOPENED_REMATCH_MS : EMPTY_MS;
  if (!deadlines.reachedOrWake(emptySinceMs === null ? lastSeenMs + DESERTED_MS : emptySinceMs + emptyMs)) return null;
  const nobodyCame = init.queue !== null && room.firstArrivalMs === null;
  return unranked("abandoned", nobodyCame ? "no_show" : "Everyone left.");
}

/** The report as it is stored. Lifecycle adds what the match keeps anyway. */
export function reportOf(
  { game, lifecycle, seats, departed, policy }: Room,
  result: Result,
  nowMs: number,
): StoredReport {
  const { init } = lifecycle;
  const present = seats
    .filter(({ isInRoster }) => isInRoster)
    .map(({ number, player, name, team }) => {
      const rank = result.ranks.find(({ seat }) => seat === number)?.rank ?? result.ranks.length + 1;
      return { player, name, team, rank, left: false };
    });
  const last = Math.max(0, ...present.map(({ rank }) => rank)) + 1;
  const gone = departed.filter(({ player }) => !present.some((one) => one.player === player));
  const players = [
    ...present.sort((a, b) => a.rank - b.rank),
    // Whoever lasted longer is placed higher.
    ...gone
      .toReversed()
      .map(({ player, name, team }, index) => ({ player, name, team, rank: last + index, left: true })),
  ];
  const { parties, lineUp } = init;
  const isOneParty = parties?.some((party) => players.every(({ player }) => player === null || party.includes(player)));
  return {
    matchId: init.id,
    game: game.name,
    code: init.code,
    queue: init.queue?.name ?? null,
    ...(init.queue?.season && { season: init.queue.season }),
    rated: init.queue?.rated === true && result.outcome === "finished" && !isOneParty && policy.isTrusted,
    endedAtMs: nowMs,
    outcome: result.outcome,
    reason: result.reason,
    players: result.outcome === "finished" ? players : players.map((one) => ({ ...one, rank: null })),
    ...(!policy.isTrusted && { trusted: false }),
    ...(parties && { parties }),
    ...(lineUp && {
      noShows: lineUp.map(({ player }) => player).filter((id) => !players.some(({ player }) => player === id)),
    }),
  };
}
