// Brings an object's tables from their stored format to the newest.
import { createMeta, readMeta, writeMeta } from "./meta.ts";
import type { Sql } from "./sql.ts";

/** Turns one format into the next. It may change tables and rewrite rows. Once released, it never changes. */
export type Migration = (sql: Sql) => void;

/**
 * Applies the migrations that the database lacks, in one transaction. Format N is the result of the first N, and an
 * empty database is format 0. Throws on a newer format, so that rolling a deploy back leaves the data alone.
 */
export function migrateTables(sql: Sql, objectKind: string, migrations: readonly Migration[]): void {
  createMeta(sql);
  const stored = readMeta(sql, "format") ?? "0";
  const newest = migrations.length;
  if (!/^\d+$/.test(stored) || Number(stored) > newest) {
    throw new Error(
      `This ${objectKind} is stored in format ${stored}, and this edgetick reads format ${newest}. Update edgetick.`,
    );
  }
  const pending = migrations.slice(Number(stored));
  if (pending.length === 0) return;
  sql.transaction(() => {
    for (const migrate of pending) migrate(sql);
    writeMeta(sql, "format", String(newest));
  });
}
