// Keeps the server's downtime from counting against players.
import type { StoredRoom } from "../../core/formats/stored-room.ts";

/** After a crash, nothing runs out for this long. A client that has been trying for a while tries at least every 5 s. */
export const RETURN_MS = 10_000;
/** Alarms usually come within milliseconds. One that is later than this may have waited for a server that was down. */
const LATE_ALARM_MS = 250;
/** Alarms may always be late, and a seat must still expire in the end. */
const MAX_EXTENSIONS = 3;

/** While players are stranded, the match stays in memory for up to this long. Waking in that time then proves a second crash. */
const WATCH_MS = 30_000;

/** When a match moves, its players say hello to the new authority within this time. */
const TRANSIT_MS = 1000;

type StoredPart = Pick<StoredRoom, "recovery">;

/**
 * A crash shows when players were stored as connected and their sockets are gone. With nobody connected it leaves no such
 * sign, so a match that wakes late with no sockets also gives time to return, a limited number of times.
 */
export class Recovery {
  #untilMs: number;
  /** The tokens of those whom a crash cut off, and who have not returned. */
  #stranded: readonly string[];
  #extensions: number;
  /** Until when the match stays in memory. `Infinity` when it need not. */
  #watchEndMs: number;
  /** When the match woke with no sockets and no sign of a crash. Null once that has led to an extension. */
  #unwatchedWakeMs: number | null = null;
  /** Those who have yet to say hello since the match moved, and until when they are expected. */
  #transit: { readonly tokens: Set<string>; readonly untilMs: number } | null = null;
  readonly #onChange: () => void;

  constructor({ recovery }: StoredPart, onChange: () => void) {
    this.#untilMs = recovery?.untilMs ?? -Infinity;
    this.#stranded = recovery?.stranded ?? [];
    this.#extensions = recovery?.extensions ?? 0;
    this.#watchEndMs = recovery?.watchEndMs ?? Infinity;
    this.#onChange = onChange;
  }

  /** No place expires or gives way before this. */
  get untilMs(): number {
    return this.#untilMs;
  }

  get hasStranded(): boolean {
    return this.#stranded.length > 0;
  }

  /** Until when the match waits for this player, if a crash cut them off. Otherwise `-Infinity`. */
  awaitsUntilMs(token: string): number {
    return this.#stranded.includes(token) ? this.#untilMs : -Infinity;
  }

  get watchEndMs(): number {
    return this.#watchEndMs;
  }

  endWatchIfDue(nowMs: number): void {
    if (nowMs < this.#watchEndMs) return;
    this.#watchEndMs = Infinity;
    this.#onChange();
  }

  /** `tokens` are of the players who were connected. */
  crashed(tokens: readonly string[], nowMs: number): void {
    this.#untilMs = nowMs + RETURN_MS;
    this.#stranded = [...new Set([...this.#stranded, ...tokens])];
    this.#extensions = 0;
    this.#watchEndMs = this.hasStranded ? nowMs + WATCH_MS : Infinity;
  }

  /** `firstExpiryMs` is when the first absent participant would lose their place. */
  wokeWithNoSockets(firstExpiryMs: number, nowMs: number): void {
    this.#unwatchedWakeMs = nowMs;
    this.#extendIfLate(firstExpiryMs);
  }

  /** The match has moved here, from a page or from the edge, while these were playing. */
  moved(playing: readonly { readonly token: string }[], nowMs: number): void {
    this.#transit = { tokens: new Set(playing.map(({ token }) => token)), untilMs: nowMs + TRANSIT_MS };
  }

  /** Such a player still counts as connected, and their held input goes on, so that the rules do not see the move. */
  isInTransit(token: string, nowMs: number): boolean {
    return this.#transit !== null && nowMs < this.#transit.untilMs && this.#transit.tokens.has(token);
  }

  /** A participant has connected, or has left. */
  settle(token: string): void {
    this.#transit?.tokens.delete(token);
    this.#stranded = this.#stranded.filter((one) => one !== token);
    if (this.#stranded.length === 0) [this.#extensions, this.#watchEndMs] = [0, Infinity];
  }

  /** When a timer of the rules that is due now may run. It waits only for players whom a crash cut off. */
  postpone(timerMs: number): number {
    if (this.#stranded.length === 0) return timerMs;
    this.#extendIfLate(timerMs);
    return Math.max(timerMs, this.#untilMs);
  }

  toStored(nowMs: number): StoredPart {
    const watchEndMs = this.#watchEndMs < Infinity ? this.#watchEndMs : undefined;
    const recovery = { untilMs: this.#untilMs, stranded: this.#stranded, extensions: this.#extensions, watchEndMs };
    return recovery.untilMs > nowMs || recovery.stranded.length + recovery.extensions > 0 ? { recovery } : {};
  }

  #extendIfLate(dueMs: number): void {
    const wokeMs = this.#unwatchedWakeMs;
    if (wokeMs === null || this.#extensions >= MAX_EXTENSIONS) return;
    if (dueMs >= wokeMs - LATE_ALARM_MS) return;
    this.#untilMs = wokeMs + RETURN_MS;
    this.#unwatchedWakeMs = null;
    this.#extensions++;
    this.#onChange();
  }
}
