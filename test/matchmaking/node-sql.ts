import { readFileSync } from "node:fs";
import { DatabaseSync, type StatementSync } from "node:sqlite";
import type { Sql, SqlValue } from "../../src/matchmaking/storage/sql.ts";

/** The SQL port over Node's SQLite, in memory. It starts empty, or from a dump in test/fixtures. */
export function nodeSql(fixture?: string): Sql {
  const database = new DatabaseSync(":memory:");
  if (fixture) database.exec(readFileSync(new URL(`../fixtures/${fixture}`, import.meta.url), "utf8"));
  const prepared = new Map<string, StatementSync>();
  const prepare = (statement: string) =>
    prepared.get(statement) ?? prepared.set(statement, database.prepare(statement)).get(statement)!;
  return {
    query: <Row>(statement: string, ...values: SqlValue[]) => prepare(statement).all(...values) as Row[],
    scan: <Row>(statement: string) => database.prepare(statement).iterate() as Iterable<Row>,
    sizeBytes() {
      const pragma = (name: string) => prepare(`PRAGMA ${name}`).get()![name] as number;
      return (pragma("page_count") - pragma("freelist_count")) * pragma("page_size");
    },
    transaction(work) {
      database.exec("BEGIN");
      try {
        work();
        database.exec("COMMIT");
      } catch (error) {
        database.exec("ROLLBACK");
        throw error;
      }
    },
  };
}
