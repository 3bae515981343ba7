// Finds a rank or an offset in the leaderboard without reading the players above it, each of whom is a billed row.
// The leaderboard is cut into spans of a few hundred players, whose sizes are stored. One row holds a group of spans,
// so a result writes few rows. A query adds up groups, then one group's spans, and then counts inside one span.
import { compareText } from "../storage/compare-text.ts";
import type { Sql } from "../storage/sql.ts";
import { SPANS_CODEC, type SeasonTables, type Span } from "./stored.ts";

/** A page passes over two spans at most, so it reads about 1,000 rows at worst. */
const MAX_SPAN_PLAYERS = 400;
/** Keeps a group's row near 15 KB. Every query reads the size of every group: about 200 for five million players. */
const MAX_GROUP_SPANS = 256;
/** A span or a group that falls below these joins the one before it, so that their number follows the players'. */
const MIN_SPAN_PLAYERS = MAX_SPAN_PLAYERS / 4;
const MIN_GROUP_SPANS = MAX_GROUP_SPANS / 4;

/** A place in the leaderboard's order: by rating, highest first, and then by the player's id. */
export interface RankKey {
  readonly rating: number;
  readonly player: string;
}

/** A row of `ratings` was added at this key (1), or taken from it (-1). */
export interface RankChange extends RankKey {
  readonly by: 1 | -1;
}

/** A group starts at the key of its first span, and `size` is the sum of its spans' sizes. */
interface Group extends Readonly<Span> {
  readonly id: number;
}

const compareKeys = (a: RankKey, b: RankKey): number => b.rating - a.rating || compareText(a.player, b.player);
const sizeOf = (spans: readonly Span[]): number => spans.reduce((total, { size }) => total + size, 0);
const indexHolding = (spans: readonly Span[], key: RankKey): number =>
  spans.findLastIndex((span) => compareKeys(span, key) <= 0);

/** The span or group that holds an offset, and the offset within it. Null past the end. */
function atOffset<Part extends Span>(parts: readonly Part[], offset: number): [Part, number] | null {
  for (const part of parts) {
    if (offset < part.size) return [part, offset];
    offset -= part.size;
  }
  return null;
}

/** It keeps nothing in memory, so a transaction that is undone leaves it right. */
export class RankIndex {
  readonly #sql: Sql;
  readonly #tables: SeasonTables;

  constructor(sql: Sql, tables: SeasonTables) {
    this.#sql = sql;
    this.#tables = tables;
  }

  get playerCount(): number {
    return sizeOf(this.#groups());
  }

  /** One more than the number of players with a higher rating. */
  rankOf(rating: number): number {
    const key = { rating, player: "" };
    const groups = this.#groups();
    const groupIndex = indexHolding(groups, key);
    const spans = this.#spansOf(groups[groupIndex]!);
    const spanIndex = indexHolding(spans, key);
    const start = spans[spanIndex]!;
    const above = sizeOf(groups.slice(0, groupIndex)) + sizeOf(spans.slice(0, spanIndex));
    if (start.rating === rating) return above + 1;
    const [{ inSpan }] = this.#sql.query(
      `SELECT (SELECT count(*) FROM ${this.#tables.ratings} WHERE rating = ? AND player >= ?)
            + (SELECT count(*) FROM ${this.#tables.ratings} WHERE rating < ? AND rating > ?) AS inSpan`,
      start.rating,
      start.player,
      start.rating,
      rating,
    ) as [{ inSpan: number }];
    return above + inSpan + 1;
  }

  /** Those columns of `ratings`, for up to `limit` players from an offset on. */
  rowsAt<Row>(columns: string, offset: number, limit: number): (Row & RankKey)[] {
    const inGroup = atOffset(this.#groups(), offset);
    if (!inGroup) return [];
    const [span, skipped] = atOffset(this.#spansOf(inGroup[0]), inGroup[1])!;
    return this.#rowsFrom(span, `rating, player, ${columns}`, skipped, limit);
  }

  /** Call it in the transaction that changed `ratings`, after the last of those changes. */
  update(changes: readonly RankChange[]): void {
    if (changes.length === 0) return;
    const groups = this.#groups();
    const edited = new Map<Group, Span[]>();
    for (const change of changes) {
      const spans = this.#edit(edited, groups[indexHolding(groups, change)]!);
      spans[indexHolding(spans, change)]!.size += change.by;
    }
    this.#store(groups, edited, null);
  }

  /** A span starts at a rating and an id, which stay after that player has moved. Each of these joins the one before it. */
  dropBoundariesOf(player: string): void {
    const statement = `SELECT id FROM ${this.#tables.rankIndex} WHERE instr(spans, ?) > 0`;
    const ids = this.#sql.query<{ id: number }>(statement, JSON.stringify(player)).map(({ id }) => id);
    if (ids.length === 0) return;
    const groups = this.#groups();
    const edited = groups.filter(({ id }) => ids.includes(id)).map((group) => [group, this.#spansOf(group)] as const);
    this.#store(groups, new Map(edited), player);
  }

  /** Rebalances the edited groups, and writes them. No span is left to start at the `erased` player. */
  #store(groups: readonly Group[], edited: Map<Group, Span[]>, erased: string | null): void {
    for (let index = groups.length - 1; index >= 0; index--) {
      const group = groups[index]!;
      if (!edited.has(group)) continue;
      const spans = this.#rebalanced(edited.get(group)!, erased);
      if (index > 0 && (spans.length < MIN_GROUP_SPANS || group.player === erased)) {
        this.#edit(edited, groups[index - 1]!).push(...spans);
        this.#sql.query(`DELETE FROM ${this.#tables.rankIndex} WHERE id = ?`, group.id);
        continue;
      }
      if (spans.length > MAX_GROUP_SPANS) this.#writeGroup(null, spans.splice(spans.length >> 1));
      this.#writeGroup(group.id, spans);
    }
  }

  #edit(edited: Map<Group, Span[]>, group: Group): Span[] {
    return edited.get(group) ?? edited.set(group, this.#spansOf(group)).get(group)!;
  }

  #groups(): Group[] {
    return this.#sql.query<Group>(`SELECT id, rating, player, size FROM ${this.#tables.rankIndex}`).sort(compareKeys);
  }

  #spansOf({ id }: Group): Span[] {
    const [row] = this.#sql.query<{ spans: string }>(`SELECT spans FROM ${this.#tables.rankIndex} WHERE id = ?`, id);
    return SPANS_CODEC.decode(row!.spans);
  }

  /** A null `id` adds a group. One that has not changed, as when a rating moves within its span, is not written. */
  #writeGroup(id: number | null, spans: Span[]): void {
    this.#sql.query(
      `INSERT INTO ${this.#tables.rankIndex} VALUES (?, ?, ?, ?, ?)
       ON CONFLICT (id) DO UPDATE SET size = excluded.size, spans = excluded.spans WHERE spans <> excluded.spans`,
      id,
      spans[0]!.rating,
      spans[0]!.player,
      sizeOf(spans),
      SPANS_CODEC.encode(spans),
    );
  }

  #rebalanced(spans: readonly Span[], erased: string | null): Span[] {
    const balanced: Span[] = [];
    for (const span of spans) {
      if (balanced.length > 0 && (span.size < MIN_SPAN_PLAYERS || span.player === erased))
        balanced.at(-1)!.size += span.size;
      else balanced.push(span);
      for (let last = balanced.at(-1)!; last.size > MAX_SPAN_PLAYERS; last = balanced.at(-1)!) {
        const kept = MAX_SPAN_PLAYERS / 2;
        const [next] = this.#rowsFrom<RankKey>(last, "rating, player", kept, 1);
        balanced.push({ ...next!, size: last.size - kept });
        last.size = kept;
      }
    }
    return balanced;
  }

  /** Each half of the statement seeks in the index. With OR in place of the union, SQLite would read the whole tie. */
  #rowsFrom<Row>({ rating, player }: RankKey, columns: string, skipped: number, limit: number): Row[] {
    return this.#sql.query<Row>(
      `SELECT ${columns} FROM ${this.#tables.ratings} WHERE rating = ? AND player >= ?
       UNION ALL SELECT ${columns} FROM ${this.#tables.ratings} WHERE rating < ?
       ORDER BY rating DESC, player LIMIT ? OFFSET ?`,
      rating,
      player,
      rating,
      limit,
      skipped,
    );
  }
}
