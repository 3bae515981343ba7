// The table of names and values that every Lobby and Ledger has, in every format.
import type { Sql } from "./sql.ts";

export function createMeta(sql: Sql): void {
  sql.query("CREATE TABLE IF NOT EXISTS meta (name TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID");
}

export function readMeta(sql: Sql, name: string): string | undefined {
  return sql.query<{ value: string }>("SELECT value FROM meta WHERE name = ?", name)[0]?.value;
}

export function writeMeta(sql: Sql, name: string, value: string): void {
  sql.query("INSERT OR REPLACE INTO meta VALUES (?, ?)", name, value);
}

/** Reads a value that never changes. The first call stores the result of `create`. */
export function readOrCreateMeta(sql: Sql, name: string, create: () => string): string {
  const stored = readMeta(sql, name);
  if (stored !== undefined) return stored;
  const value = create();
  writeMeta(sql, name, value);
  return value;
}
