// Delivers results to the author's `onResult`, at least once each, with exponential back-off.
import type { MatchReport } from "../../match/ports.ts";
import type { MatchmakingPorts } from "../ports.ts";
import { withTimeout } from "../timeout.ts";
import { REPORT_CODEC } from "./stored.ts";

/** `onResult` is retried after 1 s, then twice as long each time, up to an hour. */
const FIRST_RETRY_MS = 1_000;
const MAX_RETRY_MS = 3_600_000;
/** A hook that never settles would hold up every later result. */
const HOOK_TIMEOUT_MS = 30_000;
/** Bounds the subrequests of one alarm. */
const MAX_DELIVERIES_AT_ONCE = 20;

export type ResultHook = (report: MatchReport) => unknown;
export type OutboxPorts = Pick<MatchmakingPorts, "clock" | "log" | "sql">;

export class Outbox {
  readonly #onResult: ResultHook | undefined;
  readonly #ports: OutboxPorts;

  constructor(onResult: ResultHook | undefined, ports: OutboxPorts) {
    this.#onResult = onResult;
    this.#ports = ports;
  }

  /** When the next delivery is due. `Infinity` if there is none. */
  get dueMs(): number {
    const statement = "SELECT min(due_ms) AS dueMs FROM outbox";
    return this.#ports.sql.query<{ dueMs: number | null }>(statement)[0]!.dueMs ?? Infinity;
  }

  /** Stores a result for delivery, if there is a hook. Call it in the result's transaction. */
  add(seq: number, report: MatchReport): void {
    const { sql, clock } = this.#ports;
    if (this.#onResult)
      sql.query("INSERT INTO outbox VALUES (?, ?, 0, ?)", seq, REPORT_CODEC.encode(report), clock.now());
  }

  async deliverDue(): Promise<void> {
    const due = this.#ports.sql.query<{ seq: number; report: string; attempts: number }>(
      "SELECT seq, report, attempts FROM outbox WHERE due_ms <= ? ORDER BY due_ms LIMIT ?",
      this.#ports.clock.now(),
      MAX_DELIVERIES_AT_ONCE,
    );
    await Promise.all(
      due.map(({ seq, report, attempts }) => this.#deliver(seq, REPORT_CODEC.decode(report), attempts)),
    );
  }

  /** Changes the waiting results whose JSON holds that text. It reads them all, since one may outlast its history. */
  rewrite(text: string, change: (report: MatchReport) => MatchReport): void {
    const { sql } = this.#ports;
    const found = sql.query<{ seq: number; report: string }>("SELECT * FROM outbox WHERE instr(report, ?) > 0", text);
    for (const { seq, report } of found)
      sql.query(
        "UPDATE outbox SET report = ? WHERE seq = ?",
        REPORT_CODEC.encode(change(REPORT_CODEC.decode(report))),
        seq,
      );
  }

  /** Gives up on the oldest results before `seq`, up to `limit` of them, and logs which they were. */
  dropBefore(seq: number, limit: number): void {
    const dropped = this.#ports.sql.query<{ game: string; matchId: string }>(
      `DELETE FROM outbox WHERE seq IN (SELECT seq FROM outbox WHERE seq < ? ORDER BY seq LIMIT ?)
       RETURNING report ->> 'game' AS game, report ->> 'matchId' AS matchId`,
      seq,
      limit,
    );
    if (dropped.length === 0) return;
    this.#ports.log.error(
      `${dropped[0]!.game}: the Ledger is full, and has dropped these results, which onResult never took. Mend onResult.`,
      dropped.map(({ matchId }) => matchId),
    );
  }

  async #deliver(seq: number, report: MatchReport, attempts: number): Promise<void> {
    const { sql, clock, log } = this.#ports;
    try {
      await withTimeout(clock, HOOK_TIMEOUT_MS, this.#onResult?.(report));
      sql.query("DELETE FROM outbox WHERE seq = ?", seq);
    } catch (error) {
      const delayMs = Math.min(MAX_RETRY_MS, FIRST_RETRY_MS * 2 ** attempts);
      log.error(
        `${report.game}: onResult failed for match ${report.code}, and will be tried again in ${delayMs} ms.`,
        error,
      );
      sql.query("UPDATE outbox SET attempts = attempts + 1, due_ms = ? WHERE seq = ?", clock.now() + delayMs, seq);
    }
  }
}
