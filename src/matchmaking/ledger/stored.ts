// A Ledger's stored format: its tables, and the JSON in them. docs/formats.md describes it.
// The stored type repeats MatchReport on purpose: renaming a field in memory must fail to compile here.
import type { MatchReport } from "../../match/ports.ts";
import type { JsonCodec } from "../storage/key-value-store.ts";
import type { Migration } from "../storage/migrations.ts";
import type { Sql } from "../storage/sql.ts";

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
  function toFormat2(sql) {
    const { lastSeq } = sql.query<{ lastSeq: number }>("SELECT ifnull(max(seq), 0) AS lastSeq FROM results")[0]!;
    let prunedSeq = lastPrunedInFormat1(sql, lastSeq);
    // Format 1 could fill its 10 GB, and then the new tables would not fit.
    if (sql.sizeBytes() > 9.5e9) prunedSeq = pruneFormat1(sql, prunedSeq, Math.min(lastSeq - 1, prunedSeq + 1_000));
    sql.query(
      "CREATE TABLE prunings (last_seq INTEGER PRIMARY KEY, at_ms INTEGER NOT NULL, ended_ms INTEGER NOT NULL)",
    );
    // Format 1 kept no times for what it pruned. The end of the newest result stands in for both.
    sql.query(
      `INSERT INTO prunings SELECT ?, report ->> 'endedAtMs', report ->> 'endedAtMs' FROM results
       WHERE seq = ? AND report IS NOT NULL AND ? > 0`,
      prunedSeq,
      lastSeq,
      prunedSeq,
    );
    sql.query(`CREATE TABLE rank_index (
    id INTEGER PRIMARY KEY, rating REAL NOT NULL, player TEXT NOT NULL, size INTEGER NOT NULL, spans TEXT NOT NULL
  )`);
    indexRanks(sql);
    // Format 1's tables stay as they are, and hold the season with no name. So no rating or history is copied.
    sql.query("CREATE TABLE seasons (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE)");
    sql.query(`CREATE TABLE season_history (
    player TEXT, seq INTEGER, rank INTEGER, rating_change REAL, season TEXT NOT NULL, PRIMARY KEY (player, seq)
  ) WITHOUT ROWID`);
    sql.query("CREATE INDEX season_history_by_season ON season_history (player, season, seq)");
    sql.query("CREATE TABLE no_shows (player TEXT, seq INTEGER, PRIMARY KEY (player, seq)) WITHOUT ROWID");
    sql.query("CREATE TABLE forgotten (key TEXT PRIMARY KEY, at_ms INTEGER NOT NULL) WITHOUT ROWID");
    sql.query("CREATE INDEX forgotten_by_time ON forgotten (at_ms)");
  },
];

/** The names of the two tables that hold one season's standings. */
export interface SeasonTables {
  readonly ratings: string;
  readonly rankIndex: string;
}

/** `id` is from `seasons`, or null for the season with no name. */
export function tablesOfSeason(id: number | null): SeasonTables {
  const suffix = id === null ? "" : `_${id}`;
  return { ratings: `ratings${suffix}`, rankIndex: `rank_index${suffix}` };
}

/** Part of format 2. Each named season has tables like `ratings` and `rank_index`. */
export function createSeasonTables(sql: Sql, { ratings, rankIndex }: SeasonTables): void {
  sql.query(`CREATE TABLE ${ratings} (
    player TEXT PRIMARY KEY, name TEXT NOT NULL, mu REAL NOT NULL, sigma REAL NOT NULL,
    rating REAL NOT NULL, matches INTEGER NOT NULL, wins INTEGER NOT NULL
  ) WITHOUT ROWID`);
  sql.query(`CREATE INDEX ${ratings}_best_first ON ${ratings} (rating DESC, player)`);
  sql.query(`CREATE TABLE ${rankIndex} (
    id INTEGER PRIMARY KEY, rating REAL NOT NULL, player TEXT NOT NULL, size INTEGER NOT NULL, spans TEXT NOT NULL
  )`);
  sql.query(`INSERT INTO ${rankIndex} VALUES (NULL, 1e300, '', 0, '[[1e+300,"",0]]')`);
}

/** Format 1 pruned its results oldest first, so a binary search finds the last of them. */
function lastPrunedInFormat1(sql: Sql, lastSeq: number): number {
  let [pruned, whole] = [0, lastSeq];
  while (whole - pruned > 1) {
    const middle = Math.floor((pruned + whole) / 2);
    if (sql.query("SELECT 1 FROM results WHERE seq = ? AND report IS NOT NULL", middle).length > 0) whole = middle;
    else pruned = middle;
  }
  return pruned;
}

/** Part of the migration to format 2. Prunes the results after one `seq` up to another, and returns the second. */
function pruneFormat1(sql: Sql, afterSeq: number, toSeq: number): number {
  const ids = new Map<number, string>();
  for (let seq = afterSeq + 1; seq <= toSeq; seq++) {
    const [old] = sql.query<{ match_id: string; report: string | null }>("SELECT * FROM results WHERE seq = ?", seq);
    if (!old?.report) continue;
    for (const { player } of (JSON.parse(old.report) as { players: { player: string | null }[] }).players)
      sql.query("DELETE FROM history WHERE player = ? AND seq = ?", player, seq);
    sql.query("DELETE FROM results WHERE seq = ?", seq);
    ids.set(seq, old.match_id);
  }
  // Whole pages are free only once all their rows have gone, so the ids go back in afterwards.
  for (const [seq, id] of ids) sql.query("INSERT INTO results VALUES (?, ?, NULL)", seq, id);
  return Math.max(afterSeq, toSeq);
}

/** Part of the migration to format 2. SQLite passes over each span itself, so only one group is ever in memory. */
function indexRanks(sql: Sql): void {
  const [spanPlayers, groupSpans] = [250, 160];
  const from = `SELECT rating, player FROM ratings WHERE rating = ? AND player >= ?
    UNION ALL SELECT rating, player FROM ratings WHERE rating < ? ORDER BY rating DESC, player LIMIT ? OFFSET ?`;
  // The first span starts above every rating.
  let start: { rating: number; player: string } | undefined = { rating: 1e300, player: "" };
  while (start) {
    const spans: StoredSpan[] = [];
    while (start && spans.length < groupSpans) {
      const { rating, player }: { rating: number; player: string } = start;
      [start] = sql.query<typeof start>(from, rating, player, rating, 1, spanPlayers);
      spans.push([
        rating,
        player,
        start ? spanPlayers : sql.query(from, rating, player, rating, spanPlayers, 0).length,
      ]);
    }
    const [rating, player] = spans[0]!;
    const size = spans.reduce((total, span) => total + span[2], 0);
    sql.query("INSERT INTO rank_index VALUES (NULL, ?, ?, ?, ?)", rating, player, size, JSON.stringify(spans));
  }
}

/** `size` players of the leaderboard, from this rating and id up to the next span's. */
export interface Span {
  readonly rating: number;
  readonly player: string;
  size: number;
}

/** An item of the `spans` column of `rank_index`. */
type StoredSpan = [rating: number, player: string, size: number];

export const SPANS_CODEC: JsonCodec<Span[]> = {
  encode: (spans) => JSON.stringify(spans.map(({ rating, player, size }): StoredSpan => [rating, player, size])),
  decode: (json) => (JSON.parse(json) as StoredSpan[]).map(([rating, player, size]) => ({ rating, player, size })),
};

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
  parties?: readonly (readonly string[])[];
  noShows?: readonly string[];
  /** These two are left out when empty or false, and by edgetick 0.1.0. */
  options?: Readonly<Record<string, unknown>>;
  public?: boolean;
  season?: string;
  trusted?: false;
}

export const REPORT_CODEC: JsonCodec<MatchReport> = {
  encode({ options, public: isPublic, trusted, ...report }) {
    // A match on edgetick 0.1.0 sends neither.
    const given = { ...(Object.keys(options ?? {}).length > 0 && { options }), ...(isPublic && { public: true }) };
    return JSON.stringify({ ...report, ...given, ...(trusted === false && { trusted }) } satisfies StoredReport);
  },
  decode: (json) => ({ options: {}, public: false, trusted: true, ...(JSON.parse(json) as StoredReport) }),
};
