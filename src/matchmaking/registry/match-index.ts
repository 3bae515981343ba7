// One shard of the index of live matches, for all games.
import type { MatchSummary, MatchUpdate } from "../../match/registry/entries.ts";
import { normaliseCode } from "../codes.ts";
import { EarliestAlarm } from "../earliest-alarm.ts";
import type { MatchmakingPorts } from "../ports.ts";
import { migrateTables } from "../storage/migrations.ts";
import { AUDIT_BATCH, AUDIT_EVERY_MS, NEXT_BATCH_MS, nextAuditMs } from "./audits.ts";
import { forEachAtOnce, inTime } from "./calls.ts";
import { type GameTotals, type LiveMatch, type MatchFilter, type MatchIndexService, sortKeyOf } from "./services.ts";
import { MATCH_INDEX_MIGRATIONS } from "./stored.ts";

/** Ended matches are remembered so that a late update cannot list one again. This covers two hours at 100,000 players. */
const MAX_REMEMBERED_ENDS = 10_000;

type Counted = Pick<MatchSummary, "phase" | "players" | "spectators">;
type Row = Counted & { readonly game: string; readonly key: string; readonly code: string; readonly revision: number };

/** Case and the width of characters make no difference to a search. */
const folded = (text: string): string => text.normalize("NFKC").toUpperCase().toLowerCase().replaceAll("ς", "σ");

function countsOf(match: Counted | undefined): number[] {
  return match ? [1, Number(match.phase === "playing"), match.players, match.spectators] : [0, 0, 0, 0];
}

/** Matches keep their own entries up to date. The index asks only about one that has stayed past its greatest age. */
export class MatchIndex implements MatchIndexService {
  readonly #ports: MatchmakingPorts;
  readonly #alarm: EarliestAlarm;
  readonly #ended = new Set<string>();

  constructor(ports: MatchmakingPorts) {
    this.#ports = ports;
    this.#alarm = new EarliestAlarm(ports);
    migrateTables(ports.sql, "index of matches", MATCH_INDEX_MIGRATIONS);
  }

  async updateMatch(game: string, update: MatchUpdate): Promise<void> {
    const { sql, clock } = this.#ports;
    const key = sortKeyOf(update);
    if (update.phase === "ended") return this.#drop(game, key);
    const old = this.#row(game, key);
    if (this.#ended.has(`${game}/${key}`) || (old && old.revision > update.revision)) return;
    const { revision, code, createdAtMs, phase, kind, queue, region, players, spectators, hostName, names } = update;
    const words = [code, hostName ?? "", ...names].map(folded).join("\n");
    const auditAtMs = nextAuditMs(update.endsByMs, clock.now());
    const values = [game, key, revision, code, createdAtMs, phase, kind, queue, region, players, spectators, hostName];
    sql.query(`INSERT OR REPLACE INTO matches VALUES (${"?, ".repeat(13)}?)`, ...values, words, auditAtMs);
    this.#count(game, old, update);
    await this.#alarm.fireBy(clock.now() + AUDIT_EVERY_MS);
  }

  findMatches(game: string, { phase, region, kind, search }: MatchFilter, before: string, limit: number): LiveMatch[] {
    const { sql, clock } = this.#ports;
    const text = folded(search ?? "").replaceAll("\n", " ");
    const rows = sql.query<Omit<LiveMatch, "ageMs">>(
      `SELECT code, phase, kind, queue, region, players, spectators, hostName, createdAtMs FROM matches
       WHERE game = ? AND key < ? AND phase = coalesce(?, phase) AND region = coalesce(?, region)
       AND kind = coalesce(?, kind) AND (instr(words, ?) > 0 OR code = ?) ORDER BY key DESC LIMIT ?`,
      game,
      before,
      phase ?? null,
      region ?? null,
      kind ?? null,
      text.trim(),
      normaliseCode(search ?? ""),
      limit,
    );
    return rows.map((row) => ({ ...row, ageMs: Math.max(0, clock.now() - row.createdAtMs) }));
  }

  matchTotals(): GameTotals[] {
    return this.#ports.sql.query<GameTotals>("SELECT * FROM totals WHERE matches > 0");
  }

  /** Audits the entries that are due: those of matches that a rollback or a lost object has left behind. */
  async alarm(): Promise<void> {
    const { sql, clock, log } = this.#ports;
    this.#alarm.fired();
    const due = sql.query<Row>("SELECT * FROM matches WHERE auditAtMs <= ? LIMIT ?", clock.now(), AUDIT_BATCH);
    const [error] = await forEachAtOnce(due, (row) => this.#audit(row));
    if (error) log.warn("The index of matches could not reach a match, and will ask again.", error);
    if (due.length === AUDIT_BATCH) await this.#alarm.fireBy(clock.now() + NEXT_BATCH_MS);
    else if (this.matchTotals().length > 0) await this.#alarm.fireBy(clock.now() + AUDIT_EVERY_MS);
  }

  async #audit({ game, key, code }: Row): Promise<void> {
    const { sql, clock, services } = this.#ports;
    const postpone = (atMs: number): unknown =>
      sql.query("UPDATE matches SET auditAtMs = ? WHERE game = ? AND key = ?", atMs, game, key);
    postpone(clock.now() + AUDIT_EVERY_MS);
    const answer = await inTime(
      clock,
      services.matchAt(game, code)((match) => match.summary()),
    );
    // A match that this deploy cannot open is still stored, so it stays listed.
    if (answer.refusal) return answer.refusal.code === "not_found" ? this.#drop(game, key) : undefined;
    if (answer.value.phase === "ended" || sortKeyOf(answer.value) !== key) return this.#drop(game, key);
    postpone(nextAuditMs(answer.value.endsByMs, clock.now()));
  }

  #row(game: string, key: string): Row | undefined {
    return this.#ports.sql.query<Row>("SELECT * FROM matches WHERE game = ? AND key = ?", game, key)[0];
  }

  #drop(game: string, key: string): void {
    const [oldest] = this.#ended.add(`${game}/${key}`);
    if (this.#ended.size > MAX_REMEMBERED_ENDS) this.#ended.delete(oldest!);
    const [old] = this.#ports.sql.query<Row>("DELETE FROM matches WHERE game = ? AND key = ? RETURNING *", game, key);
    this.#count(game, old, undefined);
  }

  #count(game: string, old: Counted | undefined, next: Counted | undefined): void {
    const before = countsOf(old);
    const changes = countsOf(next).map((count, index) => count - before[index]!);
    if (changes.every((change) => change === 0)) return;
    this.#ports.sql.query(
      `INSERT INTO totals VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET matches = matches + excluded.matches,
       playing = playing + excluded.playing, players = players + excluded.players,
       spectators = spectators + excluded.spectators`,
      game,
      ...changes,
    );
  }
}
