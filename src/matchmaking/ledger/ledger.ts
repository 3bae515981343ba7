// One game's results, history and ratings. One more Ledger, of no game, holds the key that signs guests' tokens.
import type { MatchReport } from "../../match/ports.ts";
import type { HistoryPage, Page, Standing } from "../answers.ts";
import { EarliestAlarm } from "../earliest-alarm.ts";
import type { Entropy, Log, MatchmakingPorts } from "../ports.ts";
import type { LedgerService } from "../services.ts";
import { readOrCreateMeta } from "../storage/meta.ts";
import { migrateTables } from "../storage/migrations.ts";
import type { Sql } from "../storage/sql.ts";
import { Leaderboard, type RatedPlayer } from "./leaderboard.ts";
import { Outbox, type ResultHook } from "./outbox.ts";
import { type Finisher, rateMatch, shownRating, winnersOf } from "./ratings.ts";
import { Retention, type RetentionLimits } from "./retention.ts";
import { LEDGER_MIGRATIONS, REPORT_CODEC } from "./stored.ts";

/** 256 bits, as HS256 requires. */
const SIGNING_KEY_WORDS = 8;

/** The host makes one each time the object starts, passes on the service's calls, and calls `alarm` when it is due. */
export class Ledger implements LedgerService {
  readonly #sql: Sql;
  readonly #entropy: Entropy;
  readonly #leaderboard: Leaderboard;
  readonly #outbox: Outbox;
  readonly #retention: Retention;
  readonly #alarm: EarliestAlarm;
  readonly #log: Log;

  constructor(onResult: ResultHook | undefined, ports: Omit<MatchmakingPorts, "services">, limits?: RetentionLimits) {
    migrateTables(ports.sql, "Ledger", LEDGER_MIGRATIONS);
    this.#sql = ports.sql;
    this.#entropy = ports.entropy;
    this.#leaderboard = new Leaderboard(ports.sql);
    this.#outbox = new Outbox(onResult, ports);
    this.#retention = new Retention(ports, this.#leaderboard, this.#outbox, limits);
    this.#alarm = new EarliestAlarm(ports);
    this.#log = ports.log;
  }

  signingKey(): string {
    const hexWord = (): string => this.#entropy.uint32().toString(16).padStart(8, "0");
    return readOrCreateMeta(this.#sql, "signing_key", () =>
      Array.from({ length: SIGNING_KEY_WORDS }, hexWord).join(""),
    );
  }

  skillOf(player: string): number {
    return this.#leaderboard.ratingOf(player).mu;
  }

  async record(report: MatchReport): Promise<void> {
    this.#sql.transaction(() => {
      if (this.#sql.query("SELECT 1 FROM results WHERE match_id = ?", report.matchId).length > 0) return;
      if (this.#retention.mayHaveForgotten(report)) {
        const problem = `${report.game}: the result of match ${report.code} is older than the Ledger remembers`;
        return this.#log.warn(`${problem}, so it may be a repeat, and is not counted.`, report.matchId);
      }
      this.#retention.makeRoomFor(report);
      this.#apply(report);
    });
    await this.#alarm.fireBy(this.#outbox.dueMs);
  }

  leaderboard(offset: number, limit: number): Page<Standing> {
    return this.#leaderboard.page(offset, limit);
  }

  history(player: string, before: number, limit: number): HistoryPage {
    // The limit comes before the join, so that pruned results cannot make it read on. They are the oldest.
    const rows = this.#sql.query<{ seq: number; rank: number | null; rating_change: number | null; report: string }>(
      `SELECT seq, rank, rating_change, report
       FROM (SELECT * FROM history WHERE player = ? AND seq < ? ORDER BY seq DESC LIMIT ?) CROSS JOIN results USING (seq)
       WHERE report IS NOT NULL ORDER BY seq DESC`,
      player,
      before,
      limit + 1,
    );
    const items = rows.slice(0, limit).map(({ rank, rating_change: ratingChange, report }) => {
      const { code, queue, endedAtMs, outcome, reason, players } = REPORT_CODEC.decode(report);
      const shown = players.map((other) => ({
        name: other.name,
        team: other.team,
        rank: other.rank,
        bot: other.player === null,
      }));
      return { code, queue, endedAtMs, outcome, reason, rank, ratingChange, players: shown };
    });
    const cursor = rows.length > limit ? String(rows[limit - 1]!.seq) : null;
    return { items, cursor, standing: this.#leaderboard.standingOf(player) };
  }

  /** Delivers the results that are due to `onResult`, and sets the next alarm. */
  async alarm(): Promise<void> {
    this.#alarm.fired();
    await this.#outbox.deliverDue();
    await this.#alarm.fireBy(this.#outbox.dueMs);
  }

  #apply(report: MatchReport): void {
    const insert = "INSERT INTO results (match_id, report) VALUES (?, ?) RETURNING seq";
    const { seq } = this.#sql.query<{ seq: number }>(insert, report.matchId, REPORT_CODEC.encode(report))[0]!;
    this.#outbox.add(seq, report);

    const leaderboard = this.#leaderboard;
    const finishers = report.rated && report.outcome === "finished" ? (report.players as readonly Finisher[]) : [];
    const ratings = rateMatch(finishers, (player) => leaderboard.ratingOf(player), report.parties);
    const winners = winnersOf(finishers);
    // A player who left and came back is in the report twice. The entry in which they stayed is the one that counts.
    const people = new Map(
      report.players.toSorted((a, b) => Number(b.left) - Number(a.left)).map((entry) => [entry.player, entry]),
    );
    const rated: RatedPlayer[] = [];
    for (const [player, { name, rank }] of people) {
      if (player === null) continue;
      const next = ratings.get(player);
      const change = next
        ? Math.round((shownRating(next) - shownRating(leaderboard.ratingOf(player))) * 100) / 100
        : null;
      this.#sql.query("INSERT INTO history VALUES (?, ?, ?, ?)", player, seq, rank, change);
      if (next) rated.push({ player, name, rating: next, won: winners.includes(player) });
    }
    leaderboard.addMatch(rated);
  }
}
