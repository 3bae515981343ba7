import type { MatchmakingPorts } from "../../matchmaking/ports.ts";
import type { Caller } from "../../matchmaking/services.ts";
import { type Migration, migrateTables } from "../../matchmaking/storage/migrations.ts";
import type { ErrorGroup } from "../answers.ts";
import type { Activity, Report, StoreService, TelemetryService } from "../services.ts";
import { MAX_ERROR_GROUPS, lastAtMsOf, mergeGroup } from "./error-groups.ts";
import { redactor } from "./redact.ts";
import { KEEP_MS, Series, type SeriesRow } from "./series.ts";

const MIGRATIONS: readonly Migration[] = [
  (sql) => {
    sql.query("CREATE TABLE errors (id TEXT PRIMARY KEY, atMs INTEGER NOT NULL, json TEXT NOT NULL) WITHOUT ROWID");
    sql.query(
      `CREATE TABLE activity (atMs INTEGER, game TEXT, dollars REAL NOT NULL, waits INTEGER NOT NULL,
       waitedMs REAL NOT NULL, longestWaitMs REAL NOT NULL, PRIMARY KEY (atMs, game)) WITHOUT ROWID`,
    );
  },
];

/** One share of the costs, queue waits and errors that matches report. A report writes one row, and one for each kind of error. */
export class TelemetryShard implements TelemetryService {
  readonly #ports: Pick<MatchmakingPorts, "sql" | "clock">;
  readonly #store: Caller<StoreService>;
  readonly #activity: Series<keyof Activity>;

  constructor(ports: Pick<MatchmakingPorts, "sql" | "clock">, store: Caller<StoreService>) {
    this.#ports = ports;
    this.#store = store;
    migrateTables(ports.sql, "shard of the console", MIGRATIONS);
    this.#activity = new Series(ports.sql, "activity", {
      dollars: "sum",
      waits: "sum",
      waitedMs: "sum",
      longestWaitMs: "max",
    });
  }

  async report({ game, errors, ...activity }: Report): Promise<void> {
    for (const group of errors) this.#addErrors(group);
    if (this.#activity.add(game, activity, this.#ports.clock.now())) await this.#store((store) => store.noteActivity());
  }

  activity(fromMs: number, stepMs: number): SeriesRow<keyof Activity>[] {
    return this.#activity.read(fromMs, stepMs);
  }

  errors(): ErrorGroup[] {
    return this.#groups("atMs > ?", this.#ports.clock.now() - KEEP_MS);
  }

  /** A match takes out its own players' ids and names. This is for a text that named a player of another match. */
  forget(words: readonly string[]): void {
    const erase = redactor(words, "[player]");
    for (const group of this.#groups("atMs >= ?", 0)) {
      const [message, stack] = [erase(group.message), erase(group.stack)];
      if (message !== group.message || stack !== group.stack) this.#write({ ...group, message, stack });
    }
  }

  #groups(condition: string, value: string | number): ErrorGroup[] {
    const rows = this.#ports.sql.query<{ json: string }>(`SELECT json FROM errors WHERE ${condition}`, value);
    return rows.map(({ json }) => JSON.parse(json) as ErrorGroup);
  }

  #write(group: ErrorGroup): void {
    const values = [group.id, lastAtMsOf(group), JSON.stringify(group)];
    this.#ports.sql.query("INSERT OR REPLACE INTO errors VALUES (?, ?, ?)", ...values);
  }

  #addErrors(group: ErrorGroup): void {
    const [known] = this.#groups("id = ?", group.id);
    this.#write(mergeGroup(known, group));
    if (known) return;
    const oldest = "SELECT id FROM errors ORDER BY atMs DESC LIMIT -1 OFFSET ?";
    this.#ports.sql.query(`DELETE FROM errors WHERE id IN (${oldest})`, MAX_ERROR_GROUPS);
  }
}
