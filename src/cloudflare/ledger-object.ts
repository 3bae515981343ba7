// The Durable Object of one game's ratings and results. One more, of no game, holds the key that signs guests' tokens.
import { DurableObject } from "cloudflare:workers";
import type { Config } from "../http/config.ts";
import type { PastMatch, Standing } from "../http/schemas.ts";
import type { MatchReport } from "../match/ports.ts";
import {
  type Finisher,
  NEW_RATING,
  type Rating,
  rateMatch,
  shownRating,
  winnersOf,
} from "../matchmaking/ledger/ratings.ts";
import { openTables, readMeta, writeMeta } from "../matchmaking/storage/migrations.ts";
import { hex } from "./entropy.ts";

const FORMAT = 1;
const SCHEMA = `
  CREATE TABLE results (seq INTEGER PRIMARY KEY AUTOINCREMENT, match_id TEXT NOT NULL UNIQUE, report TEXT);
  CREATE TABLE history (player TEXT, seq INTEGER, rank INTEGER, rating_change REAL, PRIMARY KEY (player, seq)) WITHOUT ROWID;
  CREATE TABLE ratings (
    player TEXT PRIMARY KEY, name TEXT NOT NULL, mu REAL NOT NULL, sigma REAL NOT NULL,
    rating REAL NOT NULL, matches INTEGER NOT NULL, wins INTEGER NOT NULL
  ) WITHOUT ROWID;
  CREATE INDEX ratings_best_first ON ratings (rating DESC, player);
  CREATE TABLE outbox (seq INTEGER PRIMARY KEY, report TEXT NOT NULL, attempts INTEGER NOT NULL, due_ms INTEGER NOT NULL);
  CREATE INDEX outbox_by_due ON outbox (due_ms);
`;

/** A Ledger holds 10 GB, so the details of old matches make room. Their ids stay, so that none is counted twice. */
const MAX_RESULTS_KEPT = 2_000_000;
/** `onResult` is retried after 1 s, then twice as long each time, up to an hour. */
const FIRST_RETRY_MS = 1_000;
const MAX_RETRY_MS = 3_600_000;
/** A hook that never settles would hold up every later result. */
const HOOK_TIMEOUT_MS = 30_000;
/** Bounds the subrequests of one alarm. */
const MAX_DELIVERIES_AT_ONCE = 20;

type StandingRow = Omit<Standing, "rank">;
const STANDING = "SELECT name, rating, matches, wins FROM ratings";

export class LedgerObject<Env = unknown> extends DurableObject<Env> {
  readonly #onResult: Config["onResult"];
  readonly #sql: SqlStorage;

  constructor(ctx: DurableObjectState, env: Env, config: Config) {
    super(ctx, env);
    this.#onResult = config.onResult;
    this.#sql = ctx.storage.sql;
    openTables(this.#sql, "Ledger", FORMAT, SCHEMA);
  }

  /** Made on first use, so that there is no default secret and nothing to set up. */
  signingKey(): string {
    const key = readMeta(this.#sql, "signing_key") ?? hex(crypto.getRandomValues(new Uint8Array(32)));
    if (readMeta(this.#sql, "signing_key") === undefined) writeMeta(this.#sql, "signing_key", key);
    return key;
  }

  skillOf(player: string): number {
    return this.#ratingOf(player).mu;
  }

  /** Applies a result once, however often it is delivered. */
  async record(report: MatchReport): Promise<void> {
    this.ctx.storage.transactionSync(() => {
      if (this.#sql.exec("SELECT 1 FROM results WHERE match_id = ?", report.matchId).toArray().length === 0)
        this.#apply(report);
    });
    await this.#arm();
  }

  leaderboard(offset: number, limit: number): { items: Standing[]; cursor: string | null } {
    const query = `${STANDING} ORDER BY rating DESC, player LIMIT ? OFFSET ?`;
    const rows = this.#sql.exec<StandingRow>(query, limit + 1, offset).toArray();
    const items: Standing[] = [];
    for (const [index, row] of rows.slice(0, limit).entries()) {
      const above = items.at(-1);
      const rank = !above ? this.#rankOf(row.rating) : above.rating === row.rating ? above.rank : offset + index + 1;
      items.push({ rank, ...row });
    }
    return { items, cursor: rows.length > limit ? String(offset + limit) : null };
  }

  history(
    player: string,
    before: number,
    limit: number,
  ): { items: PastMatch[]; cursor: string | null; standing: Standing | null } {
    const rows = this.#sql
      .exec<{ seq: number; rank: number | null; rating_change: number | null; report: string }>(
        `SELECT seq, rank, rating_change, report FROM history JOIN results USING (seq)
         WHERE player = ? AND seq < ? AND report IS NOT NULL ORDER BY seq DESC LIMIT ?`,
        player,
        before,
        limit + 1,
      )
      .toArray();
    const items = rows.slice(0, limit).map(({ rank, rating_change: ratingChange, report }) => {
      const { code, queue, endedAtMs, outcome, reason, players } = JSON.parse(report) as MatchReport;
      const shown = players.map((other) => ({
        name: other.name,
        team: other.team,
        rank: other.rank,
        bot: other.player === null,
      }));
      return { code, queue, endedAtMs, outcome, reason, rank, ratingChange, players: shown };
    });
    const [own] = this.#sql.exec<StandingRow>(`${STANDING} WHERE player = ?`, player).toArray();
    return {
      items,
      cursor: rows.length > limit ? String(rows[limit - 1]!.seq) : null,
      standing: own ? { rank: this.#rankOf(own.rating), ...own } : null,
    };
  }

  /** Delivers the results that are due to `onResult`. */
  override async alarm(): Promise<void> {
    const query = "SELECT seq, report, attempts FROM outbox WHERE due_ms <= ? ORDER BY due_ms LIMIT ?";
    const due = this.#sql
      .exec<{ seq: number; report: string; attempts: number }>(query, Date.now(), MAX_DELIVERIES_AT_ONCE)
      .toArray();
    await Promise.all(
      due.map(({ seq, report, attempts }) => this.#deliver(seq, JSON.parse(report) as MatchReport, attempts)),
    );
    await this.#arm();
  }

  async #deliver(seq: number, report: MatchReport, attempts: number): Promise<void> {
    let timer: ReturnType<typeof setTimeout> | null = null;
    const timeout = new Promise((_, reject) => {
      timer = setTimeout(() => reject(new Error(`It took over ${HOOK_TIMEOUT_MS} ms.`)), HOOK_TIMEOUT_MS);
    });
    try {
      await Promise.race([this.#onResult?.(report, { env: this.env }), timeout]);
      this.#sql.exec("DELETE FROM outbox WHERE seq = ?", seq);
    } catch (error) {
      const delayMs = Math.min(MAX_RETRY_MS, FIRST_RETRY_MS * 2 ** attempts);
      console.error(
        `${report.game}: onResult failed for match ${report.code}, and will be tried again in ${delayMs} ms.`,
        error,
      );
      this.#sql.exec("UPDATE outbox SET attempts = attempts + 1, due_ms = ? WHERE seq = ?", Date.now() + delayMs, seq);
    } finally {
      clearTimeout(timer);
    }
  }

  async #arm(): Promise<void> {
    const { due } = this.#sql.exec<{ due: number | null }>("SELECT min(due_ms) AS due FROM outbox").one();
    if (due !== null) await this.ctx.storage.setAlarm(Math.max(due, Date.now() + 1));
  }

  #ratingOf(player: string): Rating {
    const query = "SELECT mu, sigma FROM ratings WHERE player = ?";
    return this.#sql.exec<{ mu: number; sigma: number }>(query, player).toArray()[0] ?? NEW_RATING;
  }

  #rankOf(rating: number): number {
    return (
      this.#sql.exec<{ above: number }>("SELECT count(*) AS above FROM ratings WHERE rating > ?", rating).one().above +
      1
    );
  }

  #apply(report: MatchReport): void {
    const sql = this.#sql;
    const json = JSON.stringify(report);
    const insert = "INSERT INTO results (match_id, report) VALUES (?, ?) RETURNING seq";
    const { seq } = sql.exec<{ seq: number }>(insert, report.matchId, json).one();
    if (this.#onResult) sql.exec("INSERT INTO outbox VALUES (?, ?, 0, ?)", seq, json, Date.now());

    const finishers = report.rated && report.outcome === "finished" ? (report.players as readonly Finisher[]) : [];
    const ratings = rateMatch(finishers, (player) => this.#ratingOf(player));
    const winners = winnersOf(finishers);
    // Someone who left and came back is listed twice, and their last stay is the one that counts.
    const people = new Map(
      report.players.toSorted((a, b) => Number(b.left) - Number(a.left)).map((entry) => [entry.player, entry]),
    );
    for (const [player, { name, rank }] of people) {
      if (player === null) continue;
      const next = ratings.get(player);
      const change = next ? Math.round((shownRating(next) - shownRating(this.#ratingOf(player))) * 100) / 100 : null;
      sql.exec("INSERT INTO history VALUES (?, ?, ?, ?)", player, seq, rank, change);
      if (!next) continue;
      sql.exec(
        `INSERT INTO ratings VALUES (?, ?, ?, ?, ?, 1, ?) ON CONFLICT (player) DO UPDATE SET name = excluded.name, mu = excluded.mu,
         sigma = excluded.sigma, rating = excluded.rating, matches = matches + 1, wins = wins + excluded.wins`,
        player,
        name,
        next.mu,
        next.sigma,
        shownRating(next),
        Number(winners.includes(player)),
      );
    }
    this.#forget(seq - MAX_RESULTS_KEPT);
  }

  #forget(seq: number): void {
    const [old] = this.#sql.exec<{ report: string | null }>("SELECT report FROM results WHERE seq = ?", seq).toArray();
    if (!old?.report) return;
    for (const { player } of (JSON.parse(old.report) as MatchReport).players) {
      this.#sql.exec("DELETE FROM history WHERE player = ? AND seq = ?", player, seq);
    }
    this.#sql.exec("UPDATE results SET report = NULL WHERE seq = ?", seq);
  }
}
