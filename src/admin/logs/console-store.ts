import type { Page } from "../../matchmaking/answers.ts";
import { EarliestAlarm } from "../../matchmaking/earliest-alarm.ts";
import type { MatchmakingPorts } from "../../matchmaking/ports.ts";
import { matchTotals } from "../../matchmaking/registry/queries.ts";
import { readMeta, writeMeta } from "../../matchmaking/storage/meta.ts";
import { type Migration, migrateTables } from "../../matchmaking/storage/migrations.ts";
import type { AuditEntry, Totals } from "../answers.ts";
import type { StoreService } from "../services.ts";
import { AuditLog, type Intent } from "./audit-log.ts";
import { MINUTE_MS, Series, type SeriesRow, floorTo } from "./series.ts";

/** A busy match reports once a minute, so this covers a late report, and the changes that follow the last one. */
const SAMPLE_FOR_MS = 3 * MINUTE_MS;

const MIGRATIONS: readonly Migration[] = [
  (sql) => {
    sql.query(
      `CREATE TABLE audit (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, atMs INTEGER NOT NULL,
       operator TEXT NOT NULL, action TEXT NOT NULL, game TEXT, code TEXT, player TEXT, detail TEXT NOT NULL,
       outcome TEXT NOT NULL)`,
    );
    sql.query("CREATE INDEX audit_by_player ON audit (player, number)");
    sql.query(
      `CREATE TABLE totals (atMs INTEGER, game TEXT, players INTEGER NOT NULL, matches INTEGER NOT NULL,
       lastPlayers INTEGER NOT NULL, lastMatches INTEGER NOT NULL, PRIMARY KEY (atMs, game)) WITHOUT ROWID`,
    );
  },
];

/** The audit log, and samples of the registry's totals. No match calls it, so no load on the games slows an operator. */
export class ConsoleStore implements StoreService {
  readonly #games: readonly string[];
  readonly #ports: MatchmakingPorts;
  readonly #alarm: EarliestAlarm;
  readonly #audit: AuditLog;
  readonly #totals: Series<keyof Totals | "lastPlayers" | "lastMatches">;

  constructor(games: readonly string[], ports: MatchmakingPorts) {
    this.#games = games;
    this.#ports = ports;
    this.#alarm = new EarliestAlarm(ports);
    migrateTables(ports.sql, "console", MIGRATIONS);
    this.#audit = new AuditLog(ports.sql);
    this.#totals = new Series(ports.sql, "totals", {
      players: "max",
      matches: "max",
      lastPlayers: "last",
      lastMatches: "last",
    });
  }

  beginAction(id: string, intent: Intent): void {
    this.#audit.begin(id, intent, this.#ports.clock.now());
  }

  finishAction(id: string, outcome: string): void {
    this.#audit.finish(id, outcome);
  }

  auditPage(before: number, limit: number, player?: string): Page<AuditEntry> {
    return this.#audit.page(before, limit, player);
  }

  forget(player: string, names: readonly string[]): void {
    this.#audit.forget(player, names);
  }

  async noteActivity(): Promise<void> {
    const { sql, clock } = this.#ports;
    const untilMs = floorTo(clock.now(), MINUTE_MS) + SAMPLE_FOR_MS;
    if (untilMs > this.#sampleUntilMs) writeMeta(sql, "sampleUntilMs", String(untilMs));
    await this.#alarm.fireBy(this.#nextSampleMs);
  }

  totals(fromMs: number, stepMs: number): SeriesRow<keyof Totals>[] {
    const sampled = new Map(this.#totals.read(fromMs, stepMs).map((row) => [`${row.atMs} ${row.game}`, row]));
    const latest = new Map(this.#totals.lastBefore(fromMs).map((row) => [row.game, row]));
    const rows: SeriesRow<keyof Totals>[] = [];
    for (let atMs = fromMs; atMs <= this.#ports.clock.now(); atMs += stepMs) {
      for (const game of this.#games) {
        const sample = sampled.get(`${atMs} ${game}`);
        const { lastPlayers = 0, lastMatches = 0 } = latest.get(game) ?? {};
        rows.push({ atMs, game, players: sample?.players ?? lastPlayers, matches: sample?.matches ?? lastMatches });
        if (sample) latest.set(game, sample);
      }
    }
    return rows;
  }

  /** Takes one sample. It sets no alarm once nothing is happening, so an idle server costs nothing. */
  async alarm(): Promise<void> {
    const { services, clock, log } = this.#ports;
    this.#alarm.fired();
    if (clock.now() < this.#sampleUntilMs) await this.#alarm.fireBy(this.#nextSampleMs);
    try {
      const totals = await matchTotals(services);
      for (const game of this.#games) {
        const { players = 0, matches = 0 } = totals.find((one) => one.game === game) ?? {};
        this.#totals.add(game, { players, matches, lastPlayers: players, lastMatches: matches }, clock.now());
      }
    } catch (error) {
      log.warn("The console could not count the live matches, so its graphs miss a minute.", error);
    }
  }

  get #sampleUntilMs(): number {
    return Number(readMeta(this.#ports.sql, "sampleUntilMs") ?? 0);
  }

  get #nextSampleMs(): number {
    return floorTo(this.#ports.clock.now(), MINUTE_MS) + MINUTE_MS;
  }
}
