// One game's results, history and ratings. One more Ledger, of no game, holds the key that signs guests' tokens.
import { idsInReport } from "../../match/erasure/erase-report.ts";
import { isForgotten } from "../../match/erasure/mentions.ts";
import type { MatchReport } from "../../match/ports.ts";
import type { HistoryPage, Page, Standing } from "../answers.ts";
import { EarliestAlarm } from "../earliest-alarm.ts";
import type { Entropy, Log, MatchmakingPorts } from "../ports.ts";
import type { HistorySeasons, LedgerService, PlayedMatch } from "../services.ts";
import { readOrCreateMeta } from "../storage/meta.ts";
import { migrateTables } from "../storage/migrations.ts";
import type { Sql } from "../storage/sql.ts";
import { Erasure } from "./erasure.ts";
import { History } from "./history.ts";
import type { RatedPlayer } from "./leaderboard.ts";
import { Outbox, type ResultHook } from "./outbox.ts";
import { type Finisher, NEW_RATING, type Rating, rateMatch, shownRating, winnersOf } from "./ratings.ts";
import { Retention, type RetentionLimits } from "./retention.ts";
import { Seasons, UNNAMED_SEASON } from "./seasons.ts";
import { LEDGER_MIGRATIONS, REPORT_CODEC } from "./stored.ts";

/** 256 bits, as HS256 requires. */
const SIGNING_KEY_WORDS = 8;

/** The host makes one each time the object starts, passes on the service's calls, and calls `alarm` when it is due. */
export class Ledger implements LedgerService {
  readonly #sql: Sql;
  readonly #entropy: Entropy;
  readonly #seasons: Seasons;
  readonly #history: History;
  readonly #outbox: Outbox;
  readonly #retention: Retention;
  readonly #erasure: Erasure;
  readonly #alarm: EarliestAlarm;
  readonly #log: Log;

  constructor(onResult: ResultHook | undefined, ports: Omit<MatchmakingPorts, "services">, limits?: RetentionLimits) {
    migrateTables(ports.sql, "Ledger", LEDGER_MIGRATIONS);
    this.#sql = ports.sql;
    this.#entropy = ports.entropy;
    this.#seasons = new Seasons(ports.sql);
    this.#history = new History(ports.sql);
    this.#outbox = new Outbox(onResult, ports);
    this.#retention = new Retention(ports, this.#seasons, this.#history, this.#outbox, limits);
    this.#erasure = new Erasure(ports, this.#seasons, this.#history, this.#outbox);
    this.#alarm = new EarliestAlarm(ports);
    this.#log = ports.log;
  }

  signingKey(): string {
    const hexWord = (): string => this.#entropy.uint32().toString(16).padStart(8, "0");
    return readOrCreateMeta(this.#sql, "signing_key", () =>
      Array.from({ length: SIGNING_KEY_WORDS }, hexWord).join(""),
    );
  }

  skillOf(player: string, season = UNNAMED_SEASON): number {
    return (this.#seasons.find(season)?.ratingOf(player) ?? NEW_RATING).mu;
  }

  async record(report: MatchReport, createdAtMs = 0): Promise<void> {
    this.#sql.transaction(() => {
      if (this.#sql.query("SELECT 1 FROM results WHERE match_id = ?", report.matchId).length > 0) return;
      if (this.#retention.mayHaveForgotten(report)) {
        const problem = `${report.game}: the result of match ${report.code} is older than the Ledger remembers`;
        return this.#log.warn(`${problem}, so it may be a repeat, and is not counted.`, report.matchId);
      }
      this.#retention.makeRoomFor(report);
      this.#apply(this.#erasure.filter(report, createdAtMs));
    });
    await this.#alarm.fireBy(this.#outbox.dueMs);
  }

  leaderboard(offset: number, limit: number, season = UNNAMED_SEASON): Page<Standing> {
    return this.#seasons.find(season)?.page(offset, limit) ?? { items: [], cursor: null };
  }

  history(player: string, before: number, limit: number, asked?: HistorySeasons): HistoryPage {
    const { matches = null, standing = UNNAMED_SEASON } = asked ?? {};
    const page = this.#history.page(player, matches, before, limit);
    return { ...page, standing: this.#seasons.find(standing)?.standingOf(player) ?? null };
  }

  beginForgetting(player: string): void {
    this.#erasure.begin(player);
  }

  matchesPlayedBy(player: string, limit: number): PlayedMatch[] {
    return this.#erasure.matchesOf(player, limit);
  }

  eraseResults(player: string, seqs: readonly number[]): void {
    this.#sql.transaction(() => this.#erasure.eraseResults(player, seqs));
  }

  finishForgetting(player: string): void {
    this.#sql.transaction(() => this.#erasure.finish(player));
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

    const { season = UNNAMED_SEASON } = report;
    const finishers = report.rated && report.outcome === "finished" ? (report.players as readonly Finisher[]) : [];
    const leaderboard = finishers.length > 0 ? this.#seasons.findOrBegin(season) : null;
    const ratingOf = (player: string): Rating => leaderboard!.ratingOf(player);
    const ratings = rateMatch(finishers, ratingOf, report.parties);
    const winners = winnersOf(finishers);
    // A player who left and came back is in the report twice. The entry in which they stayed is the one that counts.
    const people = new Map(
      report.players.toSorted((a, b) => Number(b.left) - Number(a.left)).map((entry) => [entry.player, entry]),
    );
    const rated: RatedPlayer[] = [];
    for (const [player, { name, rank }] of people) {
      if (player === null || isForgotten(player)) continue;
      const next = ratings.get(player);
      const change = next ? Math.round((shownRating(next) - shownRating(ratingOf(player))) * 100) / 100 : null;
      this.#history.add(player, seq, season, rank, change);
      if (next) rated.push({ player, name, rating: next, won: winners.includes(player) });
    }
    leaderboard?.addMatch(rated);
    for (const player of idsInReport(report))
      if (!people.has(player) && !isForgotten(player)) this.#history.addNoShow(player, seq);
  }
}
