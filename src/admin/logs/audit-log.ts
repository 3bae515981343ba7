import type { Page } from "../../matchmaking/answers.ts";
import type { Sql } from "../../matchmaking/storage/sql.ts";
import type { AuditEntry } from "../answers.ts";
import { redactor } from "./redact.ts";

/** Years of a team's work, in some 20 MB. The oldest is deleted first. */
export const MAX_AUDIT_ENTRIES = 50_000;
/** A signal's payload may be far longer. */
const MAX_DETAIL_LENGTH = 1000;

export type Intent = Omit<AuditEntry, "atMs" | "outcome">;

/** What operators have done. An entry is written before its action, and gets the outcome afterwards. */
export class AuditLog {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  /** Asking twice with one `id` writes one entry. */
  begin(id: string, { operator, action, game, code, player, detail }: Intent, nowMs: number): void {
    this.#sql.query(
      "INSERT OR IGNORE INTO audit (id, atMs, operator, action, game, code, player, detail, outcome) " +
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, 'begun')",
      ...[id, nowMs, operator, action, game, code, player, detail.slice(0, MAX_DETAIL_LENGTH)],
    );
    this.#sql.query("DELETE FROM audit WHERE number <= (SELECT max(number) FROM audit) - ?", MAX_AUDIT_ENTRIES);
  }

  finish(id: string, outcome: string): void {
    this.#sql.query("UPDATE audit SET outcome = ? WHERE id = ?", outcome, id);
  }

  /** Newest first. With a `player`, only the entries about them. */
  page(before: number, limit: number, player?: string): Page<AuditEntry> {
    const rows = this.#sql.query<AuditEntry & { number: number }>(
      "SELECT number, atMs, operator, action, game, code, player, detail, outcome FROM audit " +
        `WHERE number < ? ${player === undefined ? "" : "AND player = ?"} ORDER BY number DESC LIMIT ?`,
      ...[before, ...(player === undefined ? [] : [player]), limit + 1],
    );
    const items = rows.slice(0, limit).map(({ number, ...entry }) => entry);
    return { items, cursor: rows.length > limit ? String(rows[limit - 1]!.number) : null };
  }

  /** Keeps what was done and by whom. Entries about the player lose their reason, and others lose these words. */
  forget(player: string, names: readonly string[]): void {
    const sql = this.#sql;
    sql.query("UPDATE audit SET player = NULL, detail = '' WHERE player = ?", player);
    const words = [player, ...names];
    const changed: [string, number][] = [];
    const erase = redactor(words, "[erased]");
    for (const { number, detail } of sql.scan<{ number: number; detail: string }>("SELECT number, detail FROM audit"))
      if (erase(detail) !== detail) changed.push([erase(detail), number]);
    for (const values of changed) sql.query("UPDATE audit SET detail = ? WHERE number = ?", ...values);
  }
}
