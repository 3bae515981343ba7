// A Lobby's stored format: its tables, and the JSON in them. docs/matchmaking.md describes it.
// The stored types repeat the in-memory ones on purpose: renaming a field in memory must fail to compile here.
import type { QueueEntry } from "../queue-entry.ts";
import type { JsonCodec } from "../storage/key-value-store.ts";
import type { Migration } from "../storage/migrations.ts";
import type { DirectoryEntry } from "./directory.ts";

export const LOBBY_MIGRATIONS: readonly Migration[] = [
  function toFormat1(sql) {
    sql.query("CREATE TABLE entries (key TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID");
    sql.query("CREATE TABLE listings (key TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID");
    sql.query(
      "CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL, until_ms INTEGER NOT NULL) WITHOUT ROWID",
    );
  },
];

type StoredRegion = "wnam" | "enam" | "sam" | "weur" | "eeur" | "apac" | "oc" | "afr" | "me";

/** A row of `entries`, under the player's id. */
interface StoredQueueEntry {
  id: string;
  player: string;
  name: string;
  queue: string;
  properties: Record<string, string | number | boolean>;
  party: { key: string; size: number } | null;
  skill: number;
  region: StoredRegion;
  sinceMs: number;
  stage:
    | { is: "waiting" | "moving" | "moved" }
    | { is: "placing"; target: { code: string; newId: string | null; region: StoredRegion }; side: number }
    | { is: "refused"; code: string; message: string }
    | { is: "placed"; code: string; seat: number | null; token: string; told: boolean };
}

/** A row of `listings`, under the match's code. */
interface StoredDirectoryEntry {
  notice: {
    code: string;
    revision: number;
    phase: "waiting" | "playing" | "ended";
    players: number;
    openSeats: number;
    openSeatsByTeam: Record<string, number>;
    hostName: string | null;
    options: Record<string, unknown>;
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
