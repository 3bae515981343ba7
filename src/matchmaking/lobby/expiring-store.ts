import type { Clock } from "../ports.ts";
import type { Sql } from "../storage/sql.ts";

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

  /** Deletes the expired values, and returns whether any others remain. */
  sweep(): boolean {
    this.#sql.query("DELETE FROM notes WHERE until_ms <= ?", this.#clock.now());
    return this.#sql.query("SELECT 1 FROM notes LIMIT 1").length > 0;
  }
}
