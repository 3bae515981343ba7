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

  /** During a deploy, a Ledger of the first release may have put a result with a season in `history`. */
  remove(player: string | null, seq: number, { season }: Pick<MatchReport, "season">): void {
    for (const table of season ? ["history", "season_history"] : ["history"])
      this.#sql.query(`DELETE FROM ${table} WHERE player = ? AND seq = ?`, player, seq);
  }

  /** Newest first. With a null `season` it has them all. */
  page(player: string, season: string | null, before: number, limit: number): Page<PastMatch> {
    const key = [player, before];
    const [source, values] =
      season === null
        ? [`${UNNAMED_ROWS} UNION ALL ${NAMED_ROWS}`, [...key, ...key]]
        : season === UNNAMED_SEASON
          ? [UNNAMED_ROWS, key]
          : [ONE_SEASONS_ROWS, [...key, season]];
    // The limit comes before the join, so that pruned results cannot make it read on. They are the oldest.
    const rows = this.#sql.query<HistoryRow>(
      `SELECT seq, rank, rating_change, report FROM (${source} ORDER BY seq DESC LIMIT ?) CROSS JOIN results USING (seq)
       WHERE report IS NOT NULL ORDER BY seq DESC`,
      ...values,
      limit + 1,
    );
    const cursor = rows.length > limit ? String(rows[limit - 1]!.seq) : null;
    return { items: rows.slice(0, limit).map(pastMatchOf), cursor };
  }
}
