import { heapBytes } from "../../core/codec/value-size.ts";
import type { Round } from "../../core/simulation/sealed/round.ts";
import type { Birth } from "../../core/simulation/tick-outcome.ts";
import type { Emitted } from "../../core/simulation/stepper.ts";
import { type SeatSet, addSeat, addSeats } from "./seat-set.ts";

/** Some 40,000 small events: a whole grace period of a match that emits 40 on every tick. */
export const MAX_EVENT_LOG_BYTES = 8 * 1024 * 1024;
/** Events that have waited this long are late, and may be dropped. A client that keeps up gets all, however many. */
export const LATE_MS = 2000;
/** What an event takes besides its payload, what a set of seats takes, and what a tick's batch takes when empty. */
const EVENT_BYTES = 120;
const SEAT_SET_BYTES = 96;
const BATCH_BYTES = 400;
/** Births have one size, so this is about 1 MB. A birth only spares a predicted entity a flicker. */
const MAX_BIRTHS = 8000;
/** Some 1,500 rounds of two seats. */
const MAX_ROUNDS_BYTES = 2 * 1024 * 1024;
/** A seat's hash and salt, as a finished round holds them. */
const SEAL_BYTES = 400;

/** An event, and who gets it. That was decided at its tick. */
export interface LoggedEvent extends Omit<Emitted, "audience"> {
  readonly tick: number;
  /** Null when it is for everyone. */
  readonly recipients: SeatSet | null;
  /** The seats that could not see the entity which emitted it, and so must not learn its cause. */
  readonly strangers: SeatSet | null;
}

export interface LoggedBirth extends Birth {
  readonly tick: number;
}

/** One tick's events. */
export interface EventBatch {
  readonly tick: number;
  readonly atMs: number;
  readonly events: readonly LoggedEvent[];
  /** The seats that the rules had not seen join. They get none of these events. */
  readonly unjoined: SeatSet;
  /** The seats that get anything other than just the events for everyone, with no cause of their own. */
  readonly special: SeatSet;
  readonly bytes: number;
}

export interface LoggedRound {
  readonly tick: number;
  readonly atMs: number;
  readonly round: Round;
  readonly bytes: number;
}

/** Where the entries after a tick start. It looks from the end, where an up-to-date client's are. */
function indexAfter(entries: readonly { readonly tick: number }[], tick: number): number {
  let index = entries.length;
  while (index > 0 && entries[index - 1]!.tick > tick) index--;
  return index;
}

/** The recent events, births and finished rounds of a match, held once for all participants. Each has a Backlog into it. */
export class EventLog {
  #batches: EventBatch[] = [];
  #bytes = 0;
  /** In the order of their ids, which is that of their ticks too. */
  #births: LoggedBirth[] = [];
  #rounds: LoggedRound[] = [];
  #roundsBytes = 0;

  get isEmpty(): boolean {
    return this.#batches.length + this.#births.length + this.#rounds.length === 0;
  }

  /** About how much memory the events take. */
  get bytes(): number {
    return this.#bytes;
  }

  get lastEventTick(): number {
    return this.#batches.at(-1)?.tick ?? -1;
  }

  get lastBirthTick(): number {
    return this.#births.at(-1)?.tick ?? -1;
  }

  get lastRoundTick(): number {
    return this.#rounds.at(-1)?.tick ?? -1;
  }

  batchesAfter(tick: number): EventBatch[] {
    return this.#batches.slice(indexAfter(this.#batches, tick));
  }

  birthsAfter(tick: number): LoggedBirth[] {
    return this.#births.slice(indexAfter(this.#births, tick));
  }

  roundsAfter(tick: number): LoggedRound[] {
    return this.#rounds.slice(indexAfter(this.#rounds, tick));
  }

  /** About how much memory the events and rounds after that tick take. */
  bytesAfter(tick: number): number {
    return [...this.batchesAfter(tick), ...this.roundsAfter(tick)].reduce((total, { bytes }) => total + bytes, 0);
  }

  birthOf(id: number): LoggedBirth | undefined {
    let [low, high] = [0, this.#births.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.#births[middle]!.id < id) low = middle + 1;
      else high = middle;
    }
    return this.#births[low]?.id === id ? this.#births[low] : undefined;
  }

  addEvents(tick: number, atMs: number, events: readonly LoggedEvent[], unjoined: SeatSet): void {
    const special = unjoined.slice();
    let bytes = BATCH_BYTES;
    for (const { payload, cause, recipients, strangers } of events) {
      bytes += EVENT_BYTES + heapBytes(payload) + (recipients ? SEAT_SET_BYTES : 0) + (strangers ? SEAT_SET_BYTES : 0);
      addSeats(special, recipients);
      addSeats(special, strangers);
      if (cause.seat >= 0) addSeat(special, cause.seat);
    }
    this.#batches.push({ tick, atMs, events, unjoined, special, bytes });
    this.#bytes += bytes;
    // A slow write holds back sends, and so `trim` too.
    while (this.#bytes > MAX_EVENT_LOG_BYTES && atMs - this.#batches[0]!.atMs > LATE_MS)
      this.#bytes -= this.#batches.shift()!.bytes;
  }

  addBirths(tick: number, births: readonly Birth[]): void {
    for (const { table, id, cause } of births) this.#births.push({ tick, table, id, cause });
  }

  addRounds(tick: number, atMs: number, rounds: readonly Round[]): void {
    for (const round of rounds) {
      const bytes = BATCH_BYTES + round.seats.length * SEAL_BYTES + heapBytes(round.reveals);
      this.#rounds.push({ tick, atMs, round, bytes });
      this.#roundsBytes += bytes;
    }
  }

  /**
   * Drops what nobody needs: events and births up to `acknowledgedTick`, and rounds up to `roundsTick`. If the log is
   * still over a limit, it drops the oldest entries, whoever needs them. Call it only once everyone has had the chance
   * to be sent the newest, so that a client that keeps up loses nothing.
   */
  trim(acknowledgedTick: number, roundsTick: number): void {
    let count = 0;
    for (const { tick, bytes } of this.#batches) {
      if (tick > acknowledgedTick && this.#bytes <= MAX_EVENT_LOG_BYTES) break;
      this.#bytes -= bytes;
      count++;
    }
    if (count > 0) this.#batches.splice(0, count);

    count = Math.max(0, this.#births.length - MAX_BIRTHS);
    while (count < this.#births.length && this.#births[count]!.tick <= acknowledgedTick) count++;
    if (count > 0) this.#births.splice(0, count);

    while (this.#rounds[0] && (this.#rounds[0].tick <= roundsTick || this.#roundsBytes > MAX_ROUNDS_BYTES))
      this.#roundsBytes -= this.#rounds.shift()!.bytes;
  }

  /** Forgets what the ticks after this one did, because they were taken back. */
  rollBack(tick: number): void {
    for (const { bytes } of this.#batches.splice(indexAfter(this.#batches, tick))) this.#bytes -= bytes;
    for (const { bytes } of this.#rounds.splice(indexAfter(this.#rounds, tick))) this.#roundsBytes -= bytes;
    this.#births = [];
  }
}
