// The tables of the registry's shards. None has a secondary index, since each would double the rows that are billed.
import type { Migration } from "../storage/migrations.ts";

export const MATCH_INDEX_MIGRATIONS: readonly Migration[] = [
  (sql) => {
    sql.query(
      `CREATE TABLE matches (game TEXT, key TEXT, revision INTEGER NOT NULL, code TEXT NOT NULL,
       createdAtMs INTEGER NOT NULL, phase TEXT NOT NULL, kind TEXT NOT NULL, queue TEXT, region TEXT NOT NULL,
       players INTEGER NOT NULL, spectators INTEGER NOT NULL, hostName TEXT, words TEXT NOT NULL,
       auditAtMs INTEGER NOT NULL, PRIMARY KEY (game, key)) WITHOUT ROWID`,
    );
    sql.query(
      `CREATE TABLE totals (game TEXT PRIMARY KEY, matches INTEGER NOT NULL, playing INTEGER NOT NULL,
       players INTEGER NOT NULL, spectators INTEGER NOT NULL) WITHOUT ROWID`,
    );
  },
];

export const PLAYER_INDEX_MIGRATIONS: readonly Migration[] = [
  (sql) => {
    sql.query(
      `CREATE TABLE records (player TEXT, game TEXT, code TEXT, enteredAtMs INTEGER NOT NULL, isOpen INTEGER NOT NULL,
       auditAtMs INTEGER NOT NULL, names TEXT NOT NULL DEFAULT '[]', PRIMARY KEY (player, game, code)) WITHOUT ROWID`,
    );
    sql.query(
      "CREATE TABLE bans (player TEXT PRIMARY KEY, reason TEXT NOT NULL, sinceMs INTEGER NOT NULL, untilMs INTEGER) WITHOUT ROWID",
    );
    sql.query("CREATE TABLE evictions (player TEXT PRIMARY KEY, dueMs INTEGER NOT NULL) WITHOUT ROWID");
  },
];
