import type { RosterEntry } from "../../core/game/context.ts";
import { PIECES } from "../../core/protocol/capabilities.ts";
import type { Round } from "../../core/simulation/sealed/round.ts";
import { entryOf } from "../../core/simulation/state.ts";
import { EVERY_SEAT } from "../../core/simulation/stepper.ts";
import type { Seat } from "../room/seat.ts";
import { type EventLog, LATE_MS, type LoggedBirth, type LoggedEvent } from "./event-log.ts";
import { hasSeat, numberOf } from "./seat-set.ts";

/** The most late events in one message. Without "pieces" it must arrive within 6 s, and this takes 5 at 400 kbit/s. */
const MAX_CATCH_UP_BYTES = 1024 * 1024;
const MAX_WHOLE_CATCH_UP_BYTES = 256 * 1024;
/** A client that is late again this soon after a large catch-up has too slow a link, and gets only a small one. */
const RELAPSE_MS = 30_000;
const SMALL_CATCH_UP_BYTES = 64 * 1024;
const MAX_SENT_BIRTHS = 1000;

/** One participant's place in the event log. It outlives a connection. */
export class Backlog {
  /** Null for a spectator. */
  readonly seat: Seat | null;
  readonly #log: EventLog;
  /** Events and births are kept until a receipt covers them, so that they survive a reconnection. */
  #acknowledgedTick: number;
  #sentTick: number;
  #roundsTick: number;
  #largeCatchUpAtMs = -Infinity;

  /** It gets what happens after `tick`. */
  constructor(seat: Seat | null, log: EventLog, tick: number) {
    this.seat = seat;
    this.#log = log;
    this.#acknowledgedTick = this.#sentTick = this.#roundsTick = tick;
  }

  /** A seat gets no events until the rules have seen it join. */
  get isListening(): boolean {
    return this.seat?.isInRoster ?? true;
  }

  get acknowledgedTick(): number {
    return this.#acknowledgedTick;
  }

  get sentTick(): number {
    return this.#sentTick;
  }

  /** The last tick whose finished rounds were sent. */
  get roundsTick(): number {
    return this.#roundsTick;
  }

  /** Whether the log has events since the last send. They may all be for others. */
  get mayHaveEvents(): boolean {
    return this.#log.lastEventTick > this.#sentTick;
  }

  get mayHaveBirths(): boolean {
    return this.seat !== null && this.#log.lastBirthTick > this.#sentTick;
  }

  get hasFinishedRounds(): boolean {
    return this.#log.lastRoundTick > this.#roundsTick;
  }

  get unsentBirths(): LoggedBirth[] {
    const births = this.#log.birthsAfter(this.#sentTick);
    return births.filter(({ cause }) => this.predicts(cause.seat)).slice(-MAX_SENT_BIRTHS);
  }

  /** Whether this participant's client runs the code that has that seat as its cause. */
  predicts(causeSeat: number): boolean {
    return this.seat !== null && (causeSeat === EVERY_SEAT || causeSeat === this.seat.number);
  }

  /** Undefined for a spectator. */
  entryIn(roster: readonly RosterEntry[]): RosterEntry | undefined {
    return this.seat ? entryOf(roster, this.seat.number) : undefined;
  }

  /** Whether this seat's own input has just spawned that entity. */
  hasOwnBirth(id: number): boolean {
    const birth = this.#log.birthOf(id);
    return birth !== undefined && birth.tick > this.#acknowledgedTick && birth.cause.seat === this.seat?.number;
  }

  /** Whether its unsent events are just those for everyone, and are on time. Such participants can share them. */
  hasOnlyCommonEvents(nowMs: number): boolean {
    const seat = numberOf(this.seat);
    const batches = this.#log.batchesAfter(this.#sentTick);
    return batches.every(({ atMs, special }) => nowMs - atMs <= LATE_MS && !hasSeat(special, seat));
  }

  /** How much a client that has been behind since that time can be hoped to download. */
  maxCatchUpBytes(sinceMs: number, capabilities: readonly string[]): number {
    if (sinceMs - this.#largeCatchUpAtMs < RELAPSE_MS) return SMALL_CATCH_UP_BYTES;
    return capabilities.includes(PIECES) ? MAX_CATCH_UP_BYTES : MAX_WHOLE_CATCH_UP_BYTES;
  }

  /** The client was late, and had this much to catch up on. */
  noteCatchUp(bytes: number, nowMs: number): void {
    if (bytes > SMALL_CATCH_UP_BYTES) this.#largeCatchUpAtMs = nowMs;
  }

  /**
   * The unsent events, oldest first. Of a backlog older than `lateMs`, it gives only the newest that the client can
   * be hoped to download, by `bytesOf`. Call `markSent` next.
   */
  takeEvents(
    nowMs: number,
    capabilities: readonly string[],
    bytesOf: (event: LoggedEvent) => number,
    lateMs = LATE_MS,
  ): LoggedEvent[] {
    const seat = numberOf(this.seat);
    const batches = this.#log.batchesAfter(this.#sentTick);
    const sinceMs = batches[0]?.atMs ?? nowMs;
    const isLate = nowMs - sinceMs > lateMs;
    const maxBytes = this.maxCatchUpBytes(sinceMs, capabilities);
    const taken: LoggedEvent[] = [];
    let bytes = 0;
    for (const { events, unjoined } of batches.toReversed()) {
      for (let index = hasSeat(unjoined, seat) ? -1 : events.length - 1; index >= 0 && bytes <= maxBytes; index--) {
        const event = events[index]!;
        if (event.recipients && !hasSeat(event.recipients, seat)) continue;
        if (!isLate || (bytes += bytesOf(event)) <= maxBytes) taken.push(event);
      }
    }
    this.noteCatchUp(bytes, nowMs);
    return taken.toReversed();
  }

  takeFinishedRounds(): Round[] {
    const rounds = this.#log.roundsAfter(this.#roundsTick);
    this.#roundsTick = this.#log.lastRoundTick;
    return rounds;
  }

  markSent(tick: number): void {
    this.#sentTick = tick;
  }

  /** A new connection gets everything that was not acknowledged. */
  markUnsent(): void {
    this.#sentTick = this.#acknowledgedTick;
  }

  acknowledge(tick: number): void {
    this.#acknowledgedTick = Math.max(this.#acknowledgedTick, tick);
  }

  /** The ticks after this one were taken back. */
  rollBack(tick: number): void {
    this.#acknowledgedTick = Math.min(this.#acknowledgedTick, tick);
    this.#sentTick = Math.min(this.#sentTick, tick);
    this.#roundsTick = Math.min(this.#roundsTick, tick);
  }
}
