import type { Sql } from "./sql.ts";

/** Durable values by key. Changes made with no await between them are stored together or not at all. */
export interface KeyValueStore<Value> {
  all(): Iterable<Value>;
  put(key: string, value: Value): void;
  delete(key: string): void;
}

/** Converts between a value in memory and the JSON that is stored for it. */
export interface JsonCodec<Value> {
  encode(value: Value): string;
  decode(json: string): Value;
}

/** A store over a table whose columns are `key` and `json`. */
export function jsonTable<Value>(sql: Sql, table: string, codec: JsonCodec<Value>): KeyValueStore<Value> {
  return {
    *all() {
      for (const { json } of sql.scan<{ json: string }>(`SELECT json FROM ${table}`)) yield codec.decode(json);
    },
    put: (key, value) => void sql.query(`INSERT OR REPLACE INTO ${table} VALUES (?, ?)`, key, codec.encode(value)),
    delete: (key) => void sql.query(`DELETE FROM ${table} WHERE key = ?`, key),
  };
}
