// A key-value store that is read whole when its object wakes. Reads are billed by the row, so its values share a fixed
// number of rows. Each line of a row is a key as JSON, a tab, and the value as JSON, which never holds a raw tab or newline.
import { hashText } from "../../core/codec/hash.ts";
import type { JsonCodec, KeyValueStore } from "./key-value-store.ts";
import type { Sql } from "./sql.ts";

/** The row that holds a key. It is part of the stored format. */
export const shardOf = (key: string, shardCount: number): number => hashText(key) % shardCount;
export const lineOf = (key: string, json: string): string => `${JSON.stringify(key)}\t${json}\n`;

/** The table's columns are `shard` and `lines`. */
export class ShardedTable<Value> implements KeyValueStore<Value> {
  readonly #sql: Sql;
  readonly #table: string;
  readonly #shardCount: number;
  readonly #codec: JsonCodec<Value>;
  /** During a batch: by shard, the JSON of each changed key, or null for one that was deleted. */
  #changes: Map<number, Map<string, string | null>> | null = null;

  constructor(sql: Sql, table: string, shardCount: number, codec: JsonCodec<Value>) {
    this.#sql = sql;
    this.#table = table;
    this.#shardCount = shardCount;
    this.#codec = codec;
  }

  *all(): Iterable<Value> {
    for (const { lines } of this.#sql.scan<{ lines: string }>(`SELECT lines FROM ${this.#table}`))
      for (const line of lines.split("\n").slice(0, -1)) yield this.#codec.decode(line.slice(line.indexOf("\t") + 1));
  }

  put(key: string, value: Value): void {
    this.#change(key, this.#codec.encode(value));
  }

  delete(key: string): void {
    this.#change(key, null);
  }

  batch(work: () => void): void {
    if (this.#changes) return work();
    const changes = (this.#changes = new Map());
    try {
      work();
    } finally {
      this.#changes = null;
      for (const [shard, changed] of changes) this.#write(shard, changed);
    }
  }

  #change(key: string, json: string | null): void {
    const shard = shardOf(key, this.#shardCount);
    this.batch(() => this.#changes!.set(shard, (this.#changes!.get(shard) ?? new Map()).set(key, json)));
  }

  #write(shard: number, changed: ReadonlyMap<string, string | null>): void {
    const [row] = this.#sql.query<{ lines: string }>(`SELECT lines FROM ${this.#table} WHERE shard = ?`, shard);
    let lines = row?.lines ?? "";
    for (const [key, json] of changed) {
      const start = `\n${lines}`.indexOf(`\n${JSON.stringify(key)}\t`);
      if (start >= 0) lines = lines.slice(0, start) + lines.slice(lines.indexOf("\n", start) + 1);
      if (json !== null) lines += lineOf(key, json);
    }
    if (lines) this.#sql.query(`INSERT OR REPLACE INTO ${this.#table} VALUES (?, ?)`, shard, lines);
    else this.#sql.query(`DELETE FROM ${this.#table} WHERE shard = ?`, shard);
  }
}
