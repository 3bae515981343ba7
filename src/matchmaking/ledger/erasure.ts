// Takes a forgotten player out of a Ledger, and keeps a report that comes late from putting them back.
import { eraseInReport, idsInReport, namesInReport } from "../../match/erasure/erase-report.ts";
import type { MatchReport } from "../../match/ports.ts";
import { forgottenKeyOf } from "../forgotten-key.ts";
import type { MatchmakingPorts } from "../ports.ts";
import type { PlayedMatch } from "../services.ts";
import type { History } from "./history.ts";
import type { Outbox } from "./outbox.ts";
import type { Seasons } from "./seasons.ts";
import { REPORT_CODEC } from "./stored.ts";

/** A turn-based match lasts up to a year, and then offers its report for 30 days. */
const REMEMBER_MS = 400 * 86_400_000;
/** Bounds one call's work. It is more than the one key that a call adds, so a backlog clears. */
const MAX_SWEPT_AT_ONCE = 64;

type ErasurePorts = Pick<MatchmakingPorts, "clock" | "sql">;

export class Erasure {
  readonly #ports: ErasurePorts;
  readonly #seasons: Seasons;
  readonly #history: History;
  readonly #outbox: Outbox;

  constructor(ports: ErasurePorts, seasons: Seasons, history: History, outbox: Outbox) {
    this.#ports = ports;
    this.#seasons = seasons;
    this.#history = history;
    this.#outbox = outbox;
  }

  /** From now on, the player is left out of the reports of the matches that exist already. */
  begin(player: string): void {
    const { sql, clock } = this.#ports;
    sql.query("INSERT OR REPLACE INTO forgotten VALUES (?, ?)", forgottenKeyOf(player), clock.now());
    sql.query(
      "DELETE FROM forgotten WHERE key IN (SELECT key FROM forgotten WHERE at_ms < ? ORDER BY at_ms LIMIT ?)",
      clock.now() - REMEMBER_MS,
      MAX_SWEPT_AT_ONCE,
    );
  }

  /** The report without those who were forgotten after its match was made. */
  filter(report: MatchReport, createdAtMs: number): MatchReport {
    const statement = "SELECT 1 FROM forgotten WHERE key = ? AND at_ms >= ?";
    return [...idsInReport(report)]
      .filter((player) => this.#ports.sql.query(statement, forgottenKeyOf(player), createdAtMs).length > 0)
      .reduce((erased, player) => eraseInReport(erased, player), report);
  }

  matchesOf(player: string, limit: number): PlayedMatch[] {
    return this.#history.newest(player, limit).map(({ seq, report }) => {
      const { code, matchId } = report;
      return { seq, code, matchId, names: namesInReport(report, player) };
    });
  }

  /** Call this, and `finish`, in a transaction. */
  eraseResults(player: string, seqs: readonly number[]): void {
    const { sql } = this.#ports;
    for (const seq of seqs) {
      const [row] = sql.query<{ report: string | null }>("SELECT report FROM results WHERE seq = ?", seq);
      if (!row?.report) continue;
      const report = REPORT_CODEC.decode(row.report);
      sql.query("UPDATE results SET report = ? WHERE seq = ?", REPORT_CODEC.encode(eraseInReport(report, player)), seq);
      this.#history.remove(player, seq, report);
    }
  }

  /** Erases all that is left, once the player has no result. */
  finish(player: string): void {
    if (this.#history.newest(player, 1).length === 0) this.#history.clear(player);
    this.#outbox.rewrite(JSON.stringify(player), (report) => eraseInReport(report, player));
    for (const leaderboard of this.#seasons.leaderboards) leaderboard.erase(player);
  }
}
