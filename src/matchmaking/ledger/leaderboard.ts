// A Ledger's `ratings` table: each rated player's rating, totals and rank.
import type { Page, Standing } from "../answers.ts";
import type { Sql } from "../storage/sql.ts";
import { NEW_RATING, type Rating, shownRating } from "./ratings.ts";

type StandingRow = Omit<Standing, "rank">;
const SELECT_STANDING = "SELECT name, rating, matches, wins FROM ratings";

export class Leaderboard {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  ratingOf(player: string): Rating {
    return this.#sql.query<Rating>("SELECT mu, sigma FROM ratings WHERE player = ?", player)[0] ?? NEW_RATING;
  }

  standingOf(player: string): Standing | null {
    const [row] = this.#sql.query<StandingRow>(`${SELECT_STANDING} WHERE player = ?`, player);
    return row ? { rank: this.#rankOf(row.rating), ...row } : null;
  }

  /** Best first. Players with equal ratings share a rank. */
  page(offset: number, limit: number): Page<Standing> {
    const statement = `${SELECT_STANDING} ORDER BY rating DESC, player LIMIT ? OFFSET ?`;
    const rows = this.#sql.query<StandingRow>(statement, limit + 1, offset);
    const items: Standing[] = [];
    for (const [index, row] of rows.slice(0, limit).entries()) {
      const above = items.at(-1);
      const rank = !above ? this.#rankOf(row.rating) : above.rating === row.rating ? above.rank : offset + index + 1;
      items.push({ rank, ...row });
    }
    return { items, cursor: rows.length > limit ? String(offset + limit) : null };
  }

  /** Counts one rated match for a player, and stores their rating after it. */
  addMatch(player: string, name: string, rating: Rating, won: boolean): void {
    this.#sql.query(
      `INSERT INTO ratings VALUES (?, ?, ?, ?, ?, 1, ?) ON CONFLICT (player) DO UPDATE SET name = excluded.name, mu = excluded.mu,
       sigma = excluded.sigma, rating = excluded.rating, matches = matches + 1, wins = wins + excluded.wins`,
      player,
      name,
      rating.mu,
      rating.sigma,
      shownRating(rating),
      Number(won),
    );
  }

  #rankOf(rating: number): number {
    const statement = "SELECT count(*) AS above FROM ratings WHERE rating > ?";
    return this.#sql.query<{ above: number }>(statement, rating)[0]!.above + 1;
  }
}
