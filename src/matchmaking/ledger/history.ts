// Which results each player is in. Those of the season with no name are in `history`, and the rest in `season_history`.
import type { MatchReport } from "../../match/ports.ts";
import type { Page, PastMatch } from "../answers.ts";
import type { Sql } from "../storage/sql.ts";
import { UNNAMED_SEASON } from "./seasons.ts";
import { REPORT_CODEC } from "./stored.ts";

interface HistoryRow {
  readonly seq: number;
  readonly rank: number | null;
  readonly rating_change: number | null;
  readonly report: string;
}

const UNNAMED_ROWS = "SELECT seq, rank, rating_change FROM history WHERE player = ? AND seq < ?";
const NAMED_ROWS = "SELECT seq, rank, rating_change FROM season_history WHERE player = ? AND seq < ?";
const ONE_SEASONS_ROWS = `SELECT seq, rank, rating_change FROM season_history INDEXED BY season_history_by_season
  WHERE player = ? AND seq < ? AND season = ?`;

function pastMatchOf({ rank, rating_change: ratingChange, report }: HistoryRow): PastMatch {
  const { code, queue, season, endedAtMs, outcome, reason, players } = REPORT_CODEC.decode(report);
  const shown = players.map((one) => ({ name: one.name, team: one.team, rank: one.rank, bot: one.player === null }));
  return { code, queue, ...(season && { season }), endedAtMs, outcome, reason, rank, ratingChange, players: shown };
}

export class History {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  add(player: string, seq: number, season: string, rank: number | null, ratingChange: number | null): void {
    const values = [player, seq, rank, ratingChange];
    if (season === UNNAMED_SEASON) this.#sql.query("INSERT INTO history VALUES (?, ?, ?, ?)", ...values);
    else this.#sql.query("INSERT INTO season_history VALUES (?, ?, ?, ?, ?)", ...values, season);
  }

  /** For a player whose id a result holds, though they did not play. It is not shown, and only lets `forget` find it. */
  addNoShow(player: string, seq: number): void {
    this.#sql.query("INSERT INTO no_shows VALUES (?, ?)", player, seq);
  }

  /** During a deploy, a Ledger of the first release may have put a result with a season in `history`. */
  remove(player: string, seq: number, { season, players }: MatchReport): void {
    const played = players.some((one) => one.player === player);
    for (const table of played ? ["history", ...(season ? ["season_history"] : [])] : ["no_shows"])
      this.#sql.query(`DELETE FROM ${table} WHERE player = ? AND seq = ?`, player, seq);
  }

  clear(player: string): void {
    for (const table of ["history", "season_history", "no_shows"])
      this.#sql.query(`DELETE FROM ${table} WHERE player = ?`, player);
  }

  /** Some of the results that hold the player's id: the newest that they played in, and those that they missed. */
  newest(player: string, limit: number): { seq: number; report: MatchReport }[] {
    const missed = this.#sql.query<HistoryRow>(
      "SELECT seq, report FROM no_shows CROSS JOIN results USING (seq) WHERE player = ? AND report IS NOT NULL LIMIT ?",
      player,
      limit,
    );
    const rows = [...this.#rows(player, null, Number.MAX_SAFE_INTEGER, limit), ...missed].slice(0, limit);
    return rows.map(({ seq, report }) => ({ seq, report: REPORT_CODEC.decode(report) }));
  }

  /** Newest first. With a null `season` it has them all. */
  page(player: string, season: string | null, before: number, limit: number): Page<PastMatch> {
    const rows = this.#rows(player, season, before, limit + 1);
    const cursor = rows.length > limit ? String(rows[limit - 1]!.seq) : null;
    return { items: rows.slice(0, limit).map(pastMatchOf), cursor };
  }

  #rows(player: string, season: string | null, before: number, limit: number): HistoryRow[] {
    const key = [player, before];
    const [source, values] =
      season === null
        ? [`${UNNAMED_ROWS} UNION ALL ${NAMED_ROWS}`, [...key, ...key]]
        : season === UNNAMED_SEASON
          ? [UNNAMED_ROWS, key]
          : [ONE_SEASONS_ROWS, [...key, season]];
    // The limit comes before the join, so that pruned results cannot make it read on. They are the oldest.
    return this.#sql.query<HistoryRow>(
      `SELECT seq, rank, rating_change, report FROM (${source} ORDER BY seq DESC LIMIT ?) CROSS JOIN results USING (seq)
       WHERE report IS NOT NULL ORDER BY seq DESC`,
      ...values,
      limit,
    );
  }
}
