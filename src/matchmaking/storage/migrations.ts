// The SQLite side of a Lobby and a Ledger.
import type { KeyValueStore } from "./key-value-store.ts";

/**
 * Makes an object's tables on first use. It throws if a newer release wrote them, so that a rollback leaves them alone.
 * Every such object has a `meta` table of names and values, with its format's version under "format".
 */
export function openTables(sql: SqlStorage, what: string, format: number, schema: string): void {
  sql.exec("CREATE TABLE IF NOT EXISTS meta (name TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID");
  const stored = readMeta(sql, "format");
  if (stored === undefined) {
    sql.exec(schema);
    writeMeta(sql, "format", String(format));
  } else if (stored !== String(format)) {
    throw new Error(
      `This ${what} is stored in format ${stored}, and this edgetick reads format ${format}. Update edgetick.`,
    );
  }
}

export function readMeta(sql: SqlStorage, name: string): string | undefined {
  return sql.exec<{ value: string }>("SELECT value FROM meta WHERE name = ?", name).toArray()[0]?.value;
}

export function writeMeta(sql: SqlStorage, name: string, value: string): void {
  sql.exec("INSERT OR REPLACE INTO meta VALUES (?, ?)", name, value);
}

/** A table of `key` and `json`. */
export function keyValueStoreOf<Row>(sql: SqlStorage, table: string): KeyValueStore<Row> {
  return {
    *all() {
      for (const { json } of sql.exec<{ json: string }>(`SELECT json FROM ${table}`)) yield JSON.parse(json) as Row;
    },
    put: (key, row) => void sql.exec(`INSERT OR REPLACE INTO ${table} VALUES (?, ?)`, key, JSON.stringify(row)),
    delete: (key) => void sql.exec(`DELETE FROM ${table} WHERE key = ?`, key),
  };
}

/** Short-lived notes: a table of `key`, `value` and `until_ms`. */
export class ExpiringStore {
  readonly #sql: SqlStorage;

  constructor(sql: SqlStorage) {
    this.#sql = sql;
  }

  get(key: string): string | undefined {
    const query = "SELECT value FROM notes WHERE key = ? AND until_ms > ?";
    return this.#sql.exec<{ value: string }>(query, key, Date.now()).toArray()[0]?.value;
  }

  set(key: string, value: string, keepMs: number): void {
    this.#sql.exec("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", key, value, Date.now() + keepMs);
  }

  /** Deletes the lapsed ones, and says whether any remain. */
  sweep(): boolean {
    this.#sql.exec("DELETE FROM notes WHERE until_ms <= ?", Date.now());
    return this.#sql.exec("SELECT 1 FROM notes LIMIT 1").toArray().length > 0;
  }
}
