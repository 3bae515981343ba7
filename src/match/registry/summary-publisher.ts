import { sameData } from "../../core/formats/definition.ts";
import type { Deadlines } from "../deadlines.ts";
import type { Room } from "../room/room.ts";
import { summaryOf } from "./describe.ts";
import type { MatchSummary, MatchUpdate } from "./entries.ts";
import { RetryClock } from "./retry-clock.ts";

/** While a match ticks, changes this close together share an update. An idle match would pay an alarm to wait. */
const COALESCE_MS = 2000;
/** After a burst, a match sends one update in this long. That keeps the busiest match-hour within twice the floor. */
export const UPDATE_COST_MS = 30_000;
/** Enough for a room to fill. */
export const UPDATE_BURST = 12;

/**
 * Keeps the index of live matches up to date with what this match has stored. It sends nothing while nothing changes,
 * and asks for no write: whether the index is behind is stored with the write that made it so.
 */
export class SummaryPublisher {
  readonly #room: Room;
  readonly #retries: RetryClock;
  /** What storage has, what the write in flight has, and what the index is known to have. */
  #stored: MatchSummary | null;
  #writing: MatchSummary | null = null;
  #indexed: MatchSummary | null;
  #last: { readonly update: MatchUpdate; readonly summary: MatchSummary; readonly atMs: number } | null = null;
  #spentUntilMs = -Infinity;

  constructor(room: Room, isStored: boolean, behindSinceMs: number | null) {
    this.#room = room;
    this.#retries = new RetryClock(behindSinceMs);
    this.#stored = isStored ? summaryOf(room) : null;
    this.#indexed = behindSinceMs === null ? this.#stored : null;
  }

  get behindSinceMs(): number | null {
    return this.#retries.behindSinceMs;
  }

  get timerMs(): number {
    return this.#retries.timerMs;
  }

  /** Call it when a write starts, before reading `behindSinceMs`. Returns what to call when that write is stored. */
  beginWrite(nowMs: number): () => void {
    const now = summaryOf(this.#room);
    const summary = (this.#writing = sameData(now, this.#stored) ? this.#stored : now);
    if (summary !== this.#stored) this.#retries.fellBehind(nowMs);
    return () => void ([this.#stored, this.#writing] = [summary, null]);
  }

  takeDue(deadlines: Deadlines, isTicking: boolean): MatchUpdate | undefined {
    const { nowMs } = deadlines;
    const summary = this.#stored;
    if (this.behindSinceMs === null) return undefined;
    if (!summary || summary === this.#indexed) {
      this.#retries.expect(deadlines);
      return undefined;
    }
    if (!this.#retries.isDue(deadlines) || !deadlines.reachedOrWake(this.#allowedAtMs(summary, isTicking)))
      return undefined;
    // Revisions start from the time, so they rise across restarts with nothing stored.
    const update = { ...summary, revision: Math.max((this.#last?.update.revision ?? 0) + 1, Math.floor(nowMs)) };
    this.#last = { update, summary, atMs: nowMs };
    this.#indexed = null;
    this.#spentUntilMs = Math.max(this.#spentUntilMs, nowMs) + UPDATE_COST_MS;
    this.#retries.begin(update, deadlines);
    return update;
  }

  settle(update: MatchUpdate, hasArrived: boolean, nowMs: number): void {
    if (!this.#retries.settle(update, hasArrived, nowMs) || !hasArrived) return;
    this.#indexed = this.#last!.summary;
    if (this.#indexed === this.#stored && this.#indexed === (this.#writing ?? this.#stored)) this.#retries.caughtUp();
  }

  /** A change of phase does not wait, since a match has only two. */
  #allowedAtMs({ phase }: MatchSummary, isTicking: boolean): number {
    if (phase !== this.#last?.summary.phase) return -Infinity;
    const budgetAtMs = this.#spentUntilMs - (UPDATE_BURST - 1) * UPDATE_COST_MS;
    return Math.max(budgetAtMs, isTicking ? this.#last.atMs + COALESCE_MS : -Infinity);
  }
}
