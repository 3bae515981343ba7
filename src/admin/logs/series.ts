import type { Sql } from "../../matchmaking/storage/sql.ts";

export const MINUTE_MS = 60_000;
/** The graphs' longest range. Errors are kept as long. */
export const KEEP_MS = 30 * 1440 * MINUTE_MS;
/** Only the last hour is drawn by the minute, so older rows are merged into quarters of an hour. */
const BY_MINUTE_MS = 120 * MINUTE_MS;
const QUARTER_MS = 15 * MINUTE_MS;

export const floorTo = (atMs: number, stepMs: number): number => Math.floor(atMs / stepMs) * stepMs;

const COMBINE = {
  sum: (old: number, next: number): number => old + next,
  max: (old: number, next: number): number => Math.max(old, next),
  last: (_old: number, next: number): number => next,
};
type Combination = keyof typeof COMBINE;

export type SeriesRow<Column extends string> = Record<Column | "atMs", number> & { readonly game: string };

/** A table of numbers by time and game. Each column says how two values for one step are combined. */
export class Series<Column extends string> {
  readonly #sql: Sql;
  readonly #table: string;
  readonly #columns: [Column, Combination][];

  constructor(sql: Sql, table: string, columns: Record<Column, Combination>) {
    this.#sql = sql;
    this.#table = table;
    this.#columns = Object.entries(columns) as [Column, Combination][];
  }

  /** Writes one row. Returns whether it is the game's first in this minute. */
  add(game: string, values: Record<Column, number>, nowMs: number): boolean {
    const atMs = floorTo(nowMs, MINUTE_MS);
    const select = `SELECT * FROM ${this.#table} WHERE atMs = ? AND game = ?`;
    const [old] = this.#sql.query<SeriesRow<Column>>(select, atMs, game);
    if (!old) this.#compact(atMs);
    this.#write(atMs, game, this.#combined(old, values));
    return !old;
  }

  /** One row for each step and game that has any, oldest first. */
  read(fromMs: number, stepMs: number, untilMs = Number.MAX_SAFE_INTEGER): SeriesRow<Column>[] {
    const steps = new Map<string, SeriesRow<Column>>();
    const select = `SELECT * FROM ${this.#table} WHERE atMs >= ? AND atMs < ? ORDER BY atMs`;
    for (const row of this.#sql.query<SeriesRow<Column>>(select, fromMs, untilMs)) {
      const atMs = floorTo(row.atMs, stepMs);
      const key = `${atMs} ${row.game}`;
      steps.set(key, { ...row, ...this.#combined(steps.get(key), row), atMs });
    }
    return [...steps.values()];
  }

  /** The rows of the last minute that has any before this time. */
  lastBefore(atMs: number): SeriesRow<Column>[] {
    const table = this.#table;
    return this.#sql.query(`SELECT * FROM ${table} WHERE atMs = (SELECT max(atMs) FROM ${table} WHERE atMs < ?)`, atMs);
  }

  #combined(old: Record<Column, number> | undefined, next: Record<Column, number>): Record<Column, number> {
    if (!old) return next;
    const entries = this.#columns.map(([name, how]) => [name, COMBINE[how](old[name], next[name])]);
    return Object.fromEntries(entries) as Record<Column, number>;
  }

  #write(atMs: number, game: string, values: Record<Column, number>): void {
    const names = this.#columns.map(([name]) => name);
    this.#sql.query(
      `INSERT OR REPLACE INTO ${this.#table} (atMs, game, ${names.join(", ")}) VALUES (?, ?${", ?".repeat(names.length)})`,
      atMs,
      game,
      ...names.map((name) => values[name]),
    );
  }

  /** On the first write of each quarter. The rows before the last such write's limit are merged already. */
  #compact(nowMs: number): void {
    const [sql, table] = [this.#sql, this.#table];
    const { lastMs } = sql.query<{ lastMs: number | null }>(`SELECT max(atMs) AS lastMs FROM ${table}`)[0]!;
    const [fromMs, untilMs] = [
      floorTo((lastMs ?? nowMs) - BY_MINUTE_MS, QUARTER_MS),
      floorTo(nowMs - BY_MINUTE_MS, QUARTER_MS),
    ];
    if (fromMs >= untilMs) return;
    const quarters = this.read(fromMs, QUARTER_MS, untilMs);
    sql.query(`DELETE FROM ${table} WHERE atMs >= ? AND atMs < ?`, fromMs, untilMs);
    for (const row of quarters) this.#write(row.atMs, row.game, row);
    sql.query(`DELETE FROM ${table} WHERE atMs < ?`, nowMs - KEEP_MS);
  }
}
