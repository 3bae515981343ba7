// One season's ratings: each rated player's rating, totals and rank.
import type { Page, Standing } from "../answers.ts";
import { readMeta, writeMeta } from "../storage/meta.ts";
import type { Sql } from "../storage/sql.ts";
import { type RankChange, RankIndex, type RankKey } from "./rank-index.ts";
import { NEW_RATING, type Rating, shownRating } from "./ratings.ts";
import { type SeasonTables, tablesOfSeason } from "./stored.ts";

type StandingRow = Omit<Standing, "rank">;

/** One player's part in a rated match, with their rating after it. */
export interface RatedPlayer {
  readonly player: string;
  readonly name: string;
  readonly rating: Rating;
  readonly won: boolean;
}

/** Eviction looks at this many players for each one that it deletes. */
export const EVICTION_SAMPLE = 4;

export class Leaderboard {
  readonly #sql: Sql;
  readonly #tables: SeasonTables;
  readonly #ranks: RankIndex;

  constructor(sql: Sql, tables = tablesOfSeason(null)) {
    this.#sql = sql;
    this.#tables = tables;
    this.#ranks = new RankIndex(sql, tables);
  }

  get playerCount(): number {
    return this.#ranks.playerCount;
  }

  ratingOf(player: string): Rating {
    return (
      this.#sql.query<Rating>(`SELECT mu, sigma FROM ${this.#tables.ratings} WHERE player = ?`, player)[0] ?? NEW_RATING
    );
  }

  standingOf(player: string): Standing | null {
    const statement = `SELECT name, rating, matches, wins FROM ${this.#tables.ratings} WHERE player = ?`;
    const [row] = this.#sql.query<StandingRow>(statement, player);
    return row ? { rank: this.#ranks.rankOf(row.rating), ...row } : null;
  }

  /** Best first. Players with equal ratings share a rank. */
  page(offset: number, limit: number): Page<Standing> {
    const rows = this.#ranks.rowsAt<StandingRow>("name, matches, wins", offset, limit + 1);
    const items: Standing[] = [];
    for (const [index, { name, rating, matches, wins }] of rows.slice(0, limit).entries()) {
      const above = items.at(-1);
      const rank = !above ? this.#ranks.rankOf(rating) : above.rating === rating ? above.rank : offset + index + 1;
      items.push({ rank, name, rating, matches, wins });
    }
    return { items, cursor: rows.length > limit ? String(offset + limit) : null };
  }

  /** Counts one rated match for each of its players, and stores their ratings after it. */
  addMatch(players: readonly RatedPlayer[]): void {
    const changes: RankChange[] = [];
    for (const { player, name, rating, won } of players) {
      const [before] = this.#sql.query<RankKey>(
        `SELECT rating, player FROM ${this.#tables.ratings} WHERE player = ?`,
        player,
      );
      const [after] = this.#sql.query<RankKey>(
        `INSERT INTO ${this.#tables.ratings} VALUES (?, ?, ?, ?, ?, 1, ?) ON CONFLICT (player) DO UPDATE SET name = excluded.name, mu = excluded.mu,
         sigma = excluded.sigma, rating = excluded.rating, matches = matches + 1, wins = wins + excluded.wins
         RETURNING rating, player`,
        player,
        name,
        rating.mu,
        rating.sigma,
        shownRating(rating),
        Number(won),
      );
      if (before) changes.push({ ...before, by: -1 });
      changes.push({ ...after!, by: 1 });
    }
    this.#ranks.update(changes);
  }

  /** Deletes a player's rating, and their id wherever it marks a place. Those below them move up. */
  erase(player: string): void {
    const statement = `DELETE FROM ${this.#tables.ratings} WHERE player = ? RETURNING rating, player`;
    this.#ranks.update(this.#sql.query<RankKey>(statement, player).map((key) => ({ ...key, by: -1 })));
    this.#ranks.dropBoundariesOf(player);
    if (readMeta(this.#sql, "evicted_up_to") === player) writeMeta(this.#sql, "evicted_up_to", "");
  }

  /** Deletes up to `count` ratings: those with the fewest matches, among the next few players in the order of ids. */
  evict(count: number): void {
    const sample = this.#sql.query<RankKey & { matches: number }>(
      `SELECT rating, player, matches FROM ${this.#tables.ratings} WHERE player > ? ORDER BY player LIMIT ?`,
      readMeta(this.#sql, "evicted_up_to") ?? "",
      count * EVICTION_SAMPLE,
    );
    writeMeta(this.#sql, "evicted_up_to", sample.at(-1)?.player ?? "");
    const evicted = sample.sort((a, b) => a.matches - b.matches).slice(0, Math.floor(sample.length / EVICTION_SAMPLE));
    for (const { player } of evicted) this.#sql.query(`DELETE FROM ${this.#tables.ratings} WHERE player = ?`, player);
    this.#ranks.update(evicted.map(({ rating, player }) => ({ rating, player, by: -1 })));
  }
}
