// Keeps a Ledger well under the 10 GB at which its writes would fail. Before each new result it deletes a little more
// than that result adds. A result is first pruned, which leaves only its id, and much later forgotten.
import { idsInReport } from "../../match/erasure/erase-report.ts";
import type { MatchReport } from "../../match/ports.ts";
import type { MatchmakingPorts } from "../ports.ts";
import { readMeta, writeMeta } from "../storage/meta.ts";
import type { History } from "./history.ts";
import type { Outbox } from "./outbox.ts";
import type { Seasons } from "./seasons.ts";
import { REPORT_CODEC } from "./stored.ts";

export interface RetentionLimits {
  readonly bytes: number;
  /** Results with their report and history. */
  readonly wholeResults: number;
  /** Results of which only the id is left. */
  readonly prunedResults: number;
  /** Of all seasons together. It applies only while the Ledger is over `bytes`. */
  readonly ratedPlayers: number;
}

const LIMITS: RetentionLimits = {
  // The other 2 GB allow for pages that deleting leaves part empty.
  bytes: 8e9,
  // Two million duels take under 2 GB, so most games never pay for more.
  wholeResults: 2_000_000,
  // These two take about half of `bytes` between them with guests' ids, which leaves the rest for history.
  prunedResults: 25_000_000,
  ratedPlayers: 5_000_000,
};

/** A match offers its result for 30 days, so after this long a repeat is not expected. */
const ID_KEEP_MS = 31 * 86_400_000;
/** Results arrive a little out of order. Ids last this long whatever the limits, so that a late one still counts. */
const MIN_ID_KEEP_MS = 3_600_000;
/** One request prunes reports of this many times the new one's length, and a little more to free whole pages. */
const PRUNE_FACTOR = 3;
const PRUNE_EXTRA_CHARACTERS = 8_192;
/** Bounds one request's work. It is more than the one result that a request adds, so a backlog clears. */
const MAX_RESULTS_AT_ONCE = 64;

/** A row of `prunings`. It covers the results after the row before it, up to `last_seq`. */
interface Pruning {
  readonly last_seq: number;
  readonly at_ms: number;
  /** The latest `endedAtMs` among those results. */
  readonly ended_ms: number;
}

type RetentionPorts = Pick<MatchmakingPorts, "clock" | "sql">;

export class Retention {
  readonly #ports: RetentionPorts;
  readonly #seasons: Seasons;
  readonly #history: History;
  readonly #outbox: Outbox;
  readonly #limits: RetentionLimits;

  constructor(ports: RetentionPorts, seasons: Seasons, history: History, outbox: Outbox, limits = LIMITS) {
    this.#ports = ports;
    this.#seasons = seasons;
    this.#history = history;
    this.#outbox = outbox;
    this.#limits = limits;
  }

  /** Whether a result is so old that its id may have been forgotten. It must not be counted, in case it already was. */
  mayHaveForgotten({ endedAtMs }: MatchReport): boolean {
    return endedAtMs <= this.#forgottenUntilMs;
  }

  /** Call it in a new result's transaction, before inserting anything. */
  makeRoomFor(report: MatchReport): void {
    const { sql, clock } = this.#ports;
    const limits = this.#limits;
    const { firstSeq, prunedSeq, lastSeq } = sql.query<{ firstSeq: number; prunedSeq: number; lastSeq: number }>(
      `SELECT ifnull((SELECT min(seq) FROM results), 1) AS firstSeq, ifnull((SELECT max(seq) FROM results), 0) AS lastSeq,
              ifnull((SELECT max(last_seq) FROM prunings), 0) AS prunedSeq`,
    )[0]!;
    // With every pruned result forgotten, `prunings` is empty.
    const firstWholeSeq = Math.max(firstSeq, prunedSeq + 1);
    const wholeCount = lastSeq + 1 - firstWholeSeq;
    const isFull = sql.sizeBytes() > limits.bytes;
    if (!isFull && wholeCount < limits.wholeResults) return;

    if (wholeCount > 0) this.#prune(firstWholeSeq, REPORT_CODEC.encode(report).length);
    if (isFull) this.#outbox.dropBefore(firstWholeSeq, MAX_RESULTS_AT_ONCE);
    const mustForget = firstWholeSeq - firstSeq > limits.prunedResults || wholeCount <= 1;
    this.#forget(clock.now() - (mustForget ? MIN_ID_KEEP_MS : ID_KEEP_MS));
    if (isFull) this.#seasons.evictBeyond(limits.ratedPlayers, report.players.length + 1);
  }

  get #forgottenUntilMs(): number {
    return Number(readMeta(this.#ports.sql, "forgotten_until_ms") ?? -Infinity);
  }

  /** Deletes the reports and history of the oldest results, and keeps their ids. */
  #prune(fromSeq: number, newCharacters: number): void {
    const { sql, clock } = this.#ports;
    let characters = PRUNE_FACTOR * newCharacters + PRUNE_EXTRA_CHARACTERS;
    let [lastSeq, endedMs] = [fromSeq - 1, 0];
    for (let count = 0; count < MAX_RESULTS_AT_ONCE && characters > 0; count++) {
      const [old] = sql.query<{ seq: number; match_id: string; report: string | null }>(
        "SELECT seq, match_id, report FROM results WHERE seq > ? ORDER BY seq LIMIT 1",
        lastSeq,
      );
      if (!old) break;
      lastSeq = old.seq;
      if (old.report === null) continue;
      const report = REPORT_CODEC.decode(old.report);
      for (const player of idsInReport(report)) this.#history.remove(player, old.seq, report);
      // An UPDATE would shrink the row in its page and free nothing. A REPLACE deletes it first, which merges pages.
      sql.query("REPLACE INTO results VALUES (?, ?, NULL)", old.seq, old.match_id);
      characters -= old.report.length;
      endedMs = Math.max(endedMs, report.endedAtMs);
    }
    sql.query("INSERT INTO prunings VALUES (?, ?, ?)", lastSeq, clock.now(), endedMs);
  }

  /** Deletes some ids of the results that were pruned by that time. */
  #forget(prunedByMs: number): void {
    const { sql } = this.#ports;
    for (let left = 2 * MAX_RESULTS_AT_ONCE; left > 0; left--) {
      const [oldest] = sql.query<Pruning>("SELECT * FROM prunings ORDER BY last_seq LIMIT 1");
      if (!oldest || oldest.at_ms > prunedByMs) return;
      if (oldest.ended_ms > this.#forgottenUntilMs) writeMeta(sql, "forgotten_until_ms", String(oldest.ended_ms));
      left -= sql.query(
        "DELETE FROM results WHERE seq IN (SELECT seq FROM results WHERE seq <= ? ORDER BY seq LIMIT ?) RETURNING seq",
        oldest.last_seq,
        left,
      ).length;
      if (left > 0) sql.query("DELETE FROM prunings WHERE last_seq = ?", oldest.last_seq);
    }
  }
}
