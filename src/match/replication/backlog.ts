import { textBits } from "../../core/codec/value-size.ts";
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
/** In memory: some 50 small events. A match that is not ticking stores what is unconfirmed, so past this it asks. */
const CONFIRM_AFTER_BYTES = 32 * 1024;

/** One participant's place in the event log. It outlives a connection. */
export class Backlog {
  /** Null for a spectator. */
  readonly seat: Seat | null;
  readonly #log: EventLog;
  /** Events, births and finished rounds are kept until a receipt covers them, so that they survive a reconnection. */
  #acknowledgedTick: number;
  #sentTick: number;
  #roundsTick: number;
  #largeCatchUpAtMs = -Infinity;

  /** It gets what happens after `tick`. A client that reconnects can also get what came after `acknowledgedTick`. */
  constructor(seat: Seat | null, log: EventLog, tick: number, acknowledgedTick = tick) {
    this.seat = seat;
    this.#log = log;
    this.#acknowledgedTick = acknowledgedTick;
    this.#sentTick = this.#roundsTick = tick;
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

  /** Whether so much has come since that tick, and since the last receipt, that the client should confirm it. */
  needsReceiptSince(tick: number): boolean {
    return this.#log.bytesAfter(Math.max(tick, this.#acknowledgedTick)) >= CONFIRM_AFTER_BYTES;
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

  /** The unsent rounds, oldest first. Of late ones, it gives only the newest that the client can be hoped to download. */
  takeFinishedRounds(nowMs: number, capabilities: readonly string[]): Round[] {
    const logged = this.#log.roundsAfter(this.#roundsTick);
    const rounds = logged.map(({ round }) => round);
    const sinceMs = logged[0]?.atMs ?? nowMs;
    this.#roundsTick = this.#log.lastRoundTick;
    if (nowMs - sinceMs <= LATE_MS) return rounds;
    const maxBytes = this.maxCatchUpBytes(sinceMs, capabilities);
    let bytes = 0;
    const lastDropped = rounds.findLastIndex((round) => (bytes += textBits(JSON.stringify(round)) / 8) > maxBytes);
    this.noteCatchUp(bytes, nowMs);
    return rounds.slice(lastDropped + 1);
  }

  markSent(tick: number): void {
    this.#sentTick = tick;
  }

  /** The client has everything up to that tick, or up to its last receipt, and is to be sent the rest. */
  resendAfter(tick: number): void {
    this.#sentTick = this.#roundsTick = Math.max(tick, this.#acknowledgedTick);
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
