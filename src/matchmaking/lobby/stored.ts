// A Lobby's stored format: its tables, and the JSON in them. docs/formats.md describes it.
// The stored types repeat the in-memory ones on purpose: renaming a field in memory must fail to compile here.
import type { QueueEntry } from "../queue-entry.ts";
import type { JsonCodec } from "../storage/key-value-store.ts";
import type { Migration } from "../storage/migrations.ts";
import { lineOf, shardOf } from "../storage/sharded-table.ts";
import type { Sql } from "../storage/sql.ts";
import type { DirectoryEntry } from "./directory.ts";

/** A wake-up reads this many rows at most. In a full Lobby, each holds about 50 entries or 40 listings. */
export const SHARD_COUNTS = { entries: 1_024, listings: 512 } as const;

export const LOBBY_MIGRATIONS: readonly Migration[] = [
  function toFormat1(sql) {
    sql.query("CREATE TABLE entries (key TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID");
    sql.query("CREATE TABLE listings (key TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID");
    sql.query(
      "CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL, until_ms INTEGER NOT NULL) WITHOUT ROWID",
    );
  },
  function toFormat2(sql) {
    shardTable(sql, "entries", 1_024);
    shardTable(sql, "listings", 512);
    sql.query("CREATE INDEX notes_by_expiry ON notes (until_ms)");
  },
];

/** Part of the migration to format 2. Turns a table with a row for each key into that of a ShardedTable. */
function shardTable(sql: Sql, table: string, shardCount: number): void {
  const shards = new Map<number, string>();
  for (const { key, json } of sql.scan<{ key: string; json: string }>(`SELECT key, json FROM ${table}`)) {
    const shard = shardOf(key, shardCount);
    shards.set(shard, (shards.get(shard) ?? "") + lineOf(key, json));
  }
  sql.query(`DROP TABLE ${table}`);
  sql.query(`CREATE TABLE ${table} (shard INTEGER PRIMARY KEY, lines TEXT NOT NULL)`);
  for (const [shard, lines] of shards) {
    sql.query(`INSERT INTO ${table} VALUES (?, ?)`, shard, lines);
    shards.delete(shard);
  }
}

type StoredRegion = "wnam" | "enam" | "sam" | "weur" | "eeur" | "apac" | "oc" | "afr" | "me";

/** A value of `entries`, under the player's id. */
interface StoredQueueEntry {
  id: string;
  player: string;
  name: string;
  queue: string;
  properties: Record<string, string | number | boolean>;
  party: { key: string; size: number } | null;
  skill: number;
  region: StoredRegion;
  isNearest?: boolean | undefined;
  edition?: string | undefined;
  network?: string | undefined;
  data?: string | undefined;
  sinceMs: number;
  stage:
    | { is: "waiting" | "moving" | "moved" }
    | { is: "placing"; target: { code: string; newId: string | null; region: StoredRegion }; side: number }
    | { is: "refused"; code: string; message: string; told?: boolean }
    | { is: "placed"; code: string; seat: number | null; token: string; told: boolean };
  settledAtMs?: number | undefined;
}

/** A value of `listings`, under the match's code. */
interface StoredDirectoryEntry {
  notice: {
    code: string;
    revision: number;
    phase: "waiting" | "playing" | "ended";
    players: number;
    openSeats: number;
    openSeatsByTeam: Record<string, number>;
    deserted?: true;
    standby?: true;
    start?: "host";
    hostName: string | null;
    options: Record<string, unknown>;
    edition?: string;
  };
  backfill: { pool: string; skill: number } | null;
  heardAtMs: number;
}

export const QUEUE_ENTRY_CODEC: JsonCodec<QueueEntry> = {
  encode: (entry) => JSON.stringify(entry satisfies StoredQueueEntry),
  decode: (json) => JSON.parse(json) as StoredQueueEntry,
};

export const DIRECTORY_ENTRY_CODEC: JsonCodec<DirectoryEntry> = {
  encode({ listing, backfill, updatedAtMs }) {
    return JSON.stringify({ notice: listing, backfill, heardAtMs: updatedAtMs } satisfies StoredDirectoryEntry);
  },
  decode(json) {
    const { notice, backfill, heardAtMs } = JSON.parse(json) as StoredDirectoryEntry;
    return { listing: notice, backfill, updatedAtMs: heardAtMs };
  },
};
