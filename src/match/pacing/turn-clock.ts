import type { StoredRoom } from "../../core/formats/stored-room.ts";

/** Timers and bots can finish a turn-based match that nobody has open, but after this many moves its clock stops. */
const MAX_UNWATCHED_TICKS = 100;
/** A bot that answered at once would be hard to follow. */
const BOT_THINKING_MS = 700;

type StoredPart = Pick<StoredRoom, "clockAtMs" | "botsDueMs" | "unwatchedRecords">;

/** Ties the clock of an event-driven match to real time, across restarts. It also says when its bots next move. */
export class TurnClock {
  #lastTickMs: number;
  #botsDueMs: number | null;
  #unwatchedTicks: number;

  constructor({ clockAtMs, botsDueMs, unwatchedRecords }: StoredPart) {
    this.#lastTickMs = clockAtMs;
    this.#botsDueMs = botsDueMs;
    this.#unwatchedTicks = unwatchedRecords;
  }

  /** The real moment that the state's clock shows. */
  get lastTickMs(): number {
    return this.#lastTickMs;
  }

  get isStopped(): boolean {
    return this.#unwatchedTicks >= MAX_UNWATCHED_TICKS;
  }

  /** `Infinity` when no bot is waiting to move. */
  get botsDueMs(): number {
    return this.isStopped ? Infinity : (this.#botsDueMs ?? Infinity);
  }

  /** The whole milliseconds of play between the last tick and that moment. */
  elapsedMs(untilMs: number): number {
    return this.isStopped ? 0 : Math.max(0, Math.round(untilMs - this.#lastTickMs));
  }

  /** Skips the time for which the clock was stopped, and starts it again if a player is there. */
  catchUp(isAttended: boolean, nowMs: number): void {
    if (this.isStopped) this.#lastTickMs = nowMs;
    if (isAttended) this.#unwatchedTicks = 0;
  }

  /** Makes that much real time not count as play. */
  setBack(ms: number): void {
    this.#lastTickMs += ms;
  }

  tickedAt(atMs: number): void {
    this.#lastTickMs = atMs;
  }

  countUnwatchedTick(): void {
    this.#unwatchedTicks++;
  }

  wakeBots(nowMs: number): void {
    this.#botsDueMs ??= nowMs + BOT_THINKING_MS;
  }

  botsMoved(): void {
    this.#botsDueMs = null;
  }

  toStored(): StoredPart {
    return { clockAtMs: this.#lastTickMs, botsDueMs: this.#botsDueMs, unwatchedRecords: this.#unwatchedTicks };
  }
}
