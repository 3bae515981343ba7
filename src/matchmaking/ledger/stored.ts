// A Ledger's stored format: its tables, and the JSON in them. docs/matchmaking.md describes it.
// The stored type repeats MatchReport on purpose: renaming a field in memory must fail to compile here.
import type { MatchReport } from "../../match/ports.ts";
import type { JsonCodec } from "../storage/key-value-store.ts";
import type { Migration } from "../storage/migrations.ts";

export const LEDGER_MIGRATIONS: readonly Migration[] = [
  function toFormat1(sql) {
    sql.query(
      "CREATE TABLE results (seq INTEGER PRIMARY KEY AUTOINCREMENT, match_id TEXT NOT NULL UNIQUE, report TEXT)",
    );
    sql.query(
      "CREATE TABLE history (player TEXT, seq INTEGER, rank INTEGER, rating_change REAL, PRIMARY KEY (player, seq)) WITHOUT ROWID",
    );
    sql.query(`CREATE TABLE ratings (
    player TEXT PRIMARY KEY, name TEXT NOT NULL, mu REAL NOT NULL, sigma REAL NOT NULL,
    rating REAL NOT NULL, matches INTEGER NOT NULL, wins INTEGER NOT NULL
  ) WITHOUT ROWID`);
    sql.query("CREATE INDEX ratings_best_first ON ratings (rating DESC, player)");
    sql.query(
      "CREATE TABLE outbox (seq INTEGER PRIMARY KEY, report TEXT NOT NULL, attempts INTEGER NOT NULL, due_ms INTEGER NOT NULL)",
    );
    sql.query("CREATE INDEX outbox_by_due ON outbox (due_ms)");
  },
];

/** The `report` column of `results` and `outbox`. */
interface StoredReport {
  matchId: string;
  game: string;
  code: string;
  queue: string | null;
  rated: boolean;
  endedAtMs: number;
  outcome: "finished" | "abandoned" | "expired" | "error";
  reason: string;
  players: readonly { player: string | null; name: string; team: string | null; rank: number | null; left: boolean }[];
}

export const REPORT_CODEC: JsonCodec<MatchReport> = {
  encode: (report) => JSON.stringify(report satisfies StoredReport),
  decode: (json) => JSON.parse(json) as StoredReport,
};
