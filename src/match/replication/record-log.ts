import { heapBytes } from "../../core/codec/value-size.ts";
import type { HashVersion } from "../../core/simulation/state-hash.ts";
import type { TickRecord } from "../../core/simulation/state.ts";

/** As long as a client can be silent and still be connected. One that returns from further back gets a checkpoint. */
export const KEPT_RECORDS_SECONDS = 15;
/** Minutes of a busy match, for a client that is still downloading its checkpoint. */
const MAX_RECORD_LOG_BYTES = 8 * 1024 * 1024;
/** Whatever their size, records stay until clients that keep up have been sent them. */
const MIN_KEPT_SECONDS = 2;
/** What a record takes when empty, and what an input or a command takes besides its value. */
const RECORD_BYTES = 400;
const PART_BYTES = 80;

/** A version is missing if no connection reported it at that tick. */
export type TickHashes = Readonly<Record<HashVersion, number | undefined>>;

interface LoggedRecord {
  readonly record: TickRecord;
  readonly hashes: TickHashes;
  readonly bytes: number;
}

/** The records and state hashes of a lockstep match's latest ticks. Each is found by its age: the newest has age 0. */
export class RecordLog {
  readonly #tickRate: number;
  readonly #entries: LoggedRecord[] = [];
  #bytes = 0;

  constructor(tickRate: number) {
    this.#tickRate = tickRate;
  }

  get length(): number {
    return this.#entries.length;
  }

  hashesAt(age: number): TickHashes | undefined {
    return this.#entries[this.#entries.length - 1 - age]?.hashes;
  }

  newest(count: number): TickRecord[] {
    return this.#entries.slice(this.#entries.length - count).map(({ record }) => record);
  }

  /** Adds a tick. It keeps `neededTicks`, if that is more than usual and they fit. */
  add(record: TickRecord, hashes: TickHashes, neededTicks: number): void {
    const entries = this.#entries;
    let bytes = RECORD_BYTES;
    for (const [, values] of record.inputs ?? []) bytes += PART_BYTES + heapBytes(values);
    for (const [, , payload] of record.commands ?? []) bytes += PART_BYTES + heapBytes(payload);
    entries.push({ record, hashes, bytes });
    this.#bytes += bytes;
    const most = Math.max(neededTicks, KEPT_RECORDS_SECONDS * this.#tickRate);
    const least = MIN_KEPT_SECONDS * this.#tickRate;
    while (entries.length > most || (this.#bytes > MAX_RECORD_LOG_BYTES && entries.length > least))
      this.#bytes -= entries.shift()!.bytes;
  }
}
