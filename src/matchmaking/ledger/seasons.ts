// A Ledger's seasons, each with a leaderboard of its own. Only a result makes one, so a client's question never does.
import type { Sql } from "../storage/sql.ts";
import { EVICTION_SAMPLE, Leaderboard } from "./leaderboard.ts";
import { createSeasonTables, tablesOfSeason } from "./stored.ts";

/** The season of the released data, of private matches, and of queues that name none. */
export const UNNAMED_SEASON = "";
/** Ten years of weekly seasons. Each has tables of its own, which SQLite reads the names of whenever it opens. */
const MAX_NAMED_SEASONS = 520;

export class Seasons {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  /** Every season's leaderboard, oldest first. */
  get leaderboards(): Leaderboard[] {
    return [null, ...this.#ids].map((id) => this.#leaderboard(id));
  }

  /** Null if no rated match has counted in that season. */
  find(season: string): Leaderboard | null {
    if (season === UNNAMED_SEASON) return this.#leaderboard(null);
    const [row] = this.#sql.query<{ id: number }>("SELECT id FROM seasons WHERE name = ?", season);
    return row ? this.#leaderboard(row.id) : null;
  }

  /** Call it in a result's transaction. One season too many takes the place of the oldest that has a name. */
  findOrBegin(season: string): Leaderboard {
    const found = this.find(season);
    if (found) return found;
    const { id } = this.#sql.query<{ id: number }>("INSERT INTO seasons (name) VALUES (?) RETURNING id", season)[0]!;
    createSeasonTables(this.#sql, tablesOfSeason(id));
    for (const oldId of this.#ids.slice(0, -MAX_NAMED_SEASONS)) {
      for (const table of Object.values(tablesOfSeason(oldId))) this.#sql.query(`DROP TABLE ${table}`);
      this.#sql.query("DELETE FROM seasons WHERE id = ?", oldId);
    }
    return this.#leaderboard(id);
  }

  /** If the seasons have over `limit` ratings between them, deletes up to `count` from the oldest that can spare any. */
  evictBeyond(limit: number, count: number): void {
    const sized = this.leaderboards.map((leaderboard) => ({ leaderboard, size: leaderboard.playerCount }));
    if (sized.reduce((total, { size }) => total + size, 0) <= limit) return;
    sized.find(({ size }) => size >= EVICTION_SAMPLE)?.leaderboard.evict(count);
  }

  get #ids(): number[] {
    return this.#sql.query<{ id: number }>("SELECT id FROM seasons ORDER BY id").map(({ id }) => id);
  }

  #leaderboard(id: number | null): Leaderboard {
    return new Leaderboard(this.#sql, tablesOfSeason(id));
  }
}
