import type { Clock } from "../ports.ts";
import type { Sql } from "../storage/sql.ts";

/** Bounds the rows that one alarm reads and writes. */
const MAX_SWEPT_AT_ONCE = 250;

/** Strings by key, each with a time to live. They are stored in a Lobby's `notes` table. */
export class ExpiringStore {
  readonly #sql: Sql;
  readonly #clock: Clock;

  constructor(sql: Sql, clock: Clock) {
    this.#sql = sql;
    this.#clock = clock;
  }

  get(key: string): string | undefined {
    const statement = "SELECT value FROM notes WHERE key = ? AND until_ms > ?";
    return this.#sql.query<{ value: string }>(statement, key, this.#clock.now())[0]?.value;
  }

  set(key: string, value: string, ttlMs: number): void {
    this.#sql.query("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", key, value, this.#clock.now() + ttlMs);
  }

  delete(key: string): void {
    this.#sql.query("DELETE FROM notes WHERE key = ?", key);
  }

  /** The first key that sorts after this one, whether or not it has expired. */
  keyAfter(key: string): string | undefined {
    return this.#sql.query<{ key: string }>("SELECT key FROM notes WHERE key > ? ORDER BY key LIMIT 1", key)[0]?.key;
  }

  /** When the first value expires, or expired. `Infinity` if there is none. */
  get firstExpiryMs(): number {
    return this.#sql.query<{ atMs: number | null }>("SELECT min(until_ms) AS atMs FROM notes")[0]!.atMs ?? Infinity;
  }

  /** Deletes some of the expired values, oldest first. */
  sweep(): void {
    this.#sql.query(
      "DELETE FROM notes WHERE key IN (SELECT key FROM notes WHERE until_ms <= ? ORDER BY until_ms LIMIT ?)",
      this.#clock.now(),
      MAX_SWEPT_AT_ONCE,
    );
  }
}
