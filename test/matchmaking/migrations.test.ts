import { describe, expect, test } from "vitest";
import { LEDGER_MIGRATIONS, REPORT_CODEC } from "../../src/matchmaking/ledger/stored.ts";
import { DIRECTORY_ENTRY_CODEC, LOBBY_MIGRATIONS, QUEUE_ENTRY_CODEC } from "../../src/matchmaking/lobby/stored.ts";
import type { JsonCodec } from "../../src/matchmaking/storage/key-value-store.ts";
import { readMeta, writeMeta } from "../../src/matchmaking/storage/meta.ts";
import { type Migration, migrateTables } from "../../src/matchmaking/storage/migrations.ts";
import { ShardedTable } from "../../src/matchmaking/storage/sharded-table.ts";
import type { Sql } from "../../src/matchmaking/storage/sql.ts";
import { nodeSql } from "./node-sql.ts";

const schemaOf = (sql: Sql) =>
  sql
    .query<{ sql: string }>("SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY name")
    .map((row) => row.sql.replace(/\s/g, ""));

function rowsOf(sql: Sql) {
  const tables = sql.query<{ name: string }>("SELECT name FROM sqlite_schema WHERE type = 'table'");
  return Object.fromEntries(tables.map(({ name }) => [name, sql.query(`SELECT * FROM ${name}`)]));
}

const dump = (sql: Sql) => ({ schema: schemaOf(sql), rows: rowsOf(sql) });

const addTable: Migration = (sql) => sql.query("CREATE TABLE added (value TEXT)");
const addRow: Migration = (sql) => sql.query("INSERT INTO added VALUES ('once')");

describe.each([
  ["Lobby", "lobby-1.sql", LOBBY_MIGRATIONS.slice(0, 1), "entries"],
  ["Ledger", "ledger-1.sql", LEDGER_MIGRATIONS.slice(0, 1), "ratings"],
])("a %s", (kind, fixture, format1, table) => {
  test("gets the released tables from its first migration", () => {
    const sql = nodeSql();
    migrateTables(sql, kind, format1);
    expect([schemaOf(sql), readMeta(sql, "format")]).toEqual([schemaOf(nodeSql(fixture)), "1"]);
  });

  test("in an older format is carried forward whole, by each later step once and in order", () => {
    const sql = nodeSql(fixture);
    const expected = nodeSql(fixture);
    writeMeta(expected, "format", "3");
    for (let boot = 0; boot < 2; boot++) migrateTables(sql, kind, [...format1, addTable, addRow]);
    expect(rowsOf(sql)).toEqual({ ...rowsOf(expected), added: [{ value: "once" }] });
  });

  test("is left untouched when a step fails, even by the steps before it", () => {
    const sql = nodeSql(fixture);
    const failing: Migration = () => {
      sql.query(`DELETE FROM ${table}`);
      sql.query("DROP TABLE missing");
    };
    expect(() => migrateTables(sql, kind, [...format1, addTable, failing])).toThrow("no such table");
    expect(dump(sql)).toEqual(dump(nodeSql(fixture)));
  });

  test.each(["2", "1.5", "next"])("in the unknown format %s is refused and left untouched", (format) => {
    const sql = nodeSql(fixture);
    writeMeta(sql, "format", format);
    const before = dump(sql);
    expect(() => migrateTables(sql, kind, format1)).toThrow(`This ${kind} is stored in format ${format}, and this`);
    expect(dump(sql)).toEqual(before);
  });
});

test.each<[string, string, JsonCodec<unknown>]>([
  ["json FROM entries", "lobby-1.sql", QUEUE_ENTRY_CODEC],
  ["json FROM listings", "lobby-1.sql", DIRECTORY_ENTRY_CODEC],
  ["report AS json FROM results", "ledger-1.sql", REPORT_CODEC],
])("the released %s is written back as it was read", (column, fixture, codec) => {
  const stored = nodeSql(fixture)
    .query<{ json: string }>(`SELECT ${column}`)
    .map(({ json }) => json);
  expect(stored).not.toEqual([]);
  expect(stored.map((json) => codec.encode(codec.decode(json)))).toEqual(stored);
});

test.each([
  ["Lobby", "lobby", LOBBY_MIGRATIONS],
  ["Ledger", "ledger", LEDGER_MIGRATIONS],
])("a %s gets the tables of format 2, whether it is new or was in format 1", (kind, name, migrations) => {
  for (const sql of [nodeSql(), nodeSql(`${name}-1.sql`)]) {
    migrateTables(sql, kind, migrations.slice(0, 2));
    expect([schemaOf(sql), readMeta(sql, "format")]).toEqual([schemaOf(nodeSql(`${name}-2.sql`)), "2"]);
  }
});

test("values that share a row are stored and deleted apart, whatever their keys", () => {
  const sql = nodeSql("lobby-2.sql");
  sql.query("DELETE FROM entries");
  const table = new ShardedTable<string>(sql, "entries", 1, { encode: JSON.stringify, decode: JSON.parse });
  const keys = ["a", "aa", '"a"', '\n"a"\t', "", "😀"];
  for (const key of [...keys, ...keys]) table.put(key, key);
  for (const [index, key] of keys.entries()) {
    expect([...table.all()]).toEqual(keys.slice(index));
    table.delete(key);
  }
  expect(sql.query("SELECT * FROM entries")).toEqual([]);
});
