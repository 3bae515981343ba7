import { numberOfRow } from "../../src/core/formats/rows.ts";
import type { Write } from "../../src/match/ports.ts";
import type { Storage } from "../../src/runtime/ports.ts";
import type { PausableClock } from "./pausable-clock.ts";

/** A local match's rows. A write is applied at once, and confirmed with no time passing. */
export class MemoryStorage implements Storage {
  readonly #clock: PausableClock;
  readonly #rows: Map<string, Uint8Array>;
  #onStored: (() => void) | null = null;

  constructor(clock: PausableClock, rows?: ReadonlyMap<string, Uint8Array>) {
    this.#clock = clock;
    this.#rows = new Map(rows);
  }

  get rows(): ReadonlyMap<string, Uint8Array> {
    return this.#rows;
  }

  write({ put, delete: stale, deleteBefore }: Write, onStored: () => void): void {
    const rows = this.#rows;
    for (const [key, row] of put) rows.set(key, row);
    for (const key of stale) rows.delete(key);
    if (deleteBefore) for (const key of rows.keys()) if (numberOfRow(key) < deleteBefore) rows.delete(key);
    this.#onStored = onStored;
    this.#clock.soon(() => this.confirm());
  }

  /** The rows stay, so that the page can still save the match. */
  erase(): void {}

  /** Confirms the write in flight, and each that follows from it. */
  confirm(): void {
    for (let onStored; (onStored = this.#onStored); onStored()) this.#onStored = null;
  }
}
