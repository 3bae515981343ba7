// What the quiz's tests share: its migrations, and a D1 that never waits in real time.
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { ROOT } from "../../scripts/entry-points.js";

const FOLDER = join(ROOT, "examples/quiz/migrations");

export const MIGRATIONS = readdirSync(FOLDER)
  .sort()
  .map((name) => readFileSync(join(FOLDER, name), "utf8"))
  .join("\n");

/** The part of D1 that the quiz uses, over SQLite in memory. `before` and `after` run around each request. */
export function memoryD1() {
  const sqlite = new DatabaseSync(":memory:");
  sqlite.exec(MIGRATIONS);
  let state = 1;
  sqlite.function("random", () => (state = (state * 48_271) % 0x7fff_ffff));
  const around = async (work) => {
    await db.before();
    const result = work();
    await db.after();
    return result;
  };
  const statement = (sql, values = []) => {
    // Not every Node binds ?1 by position, so each use of one becomes a parameter of its own.
    const order = [...sql.matchAll(/\?(\d*)/g)].map(([, number], index) => (number ? number - 1 : index));
    const rows = () => sqlite.prepare(sql.replace(/\?\d+/g, "?")).all(...order.map((index) => values[index]));
    const all = () => around(() => ({ results: rows() }));
    return { rows, all, run: all, first: () => around(() => rows()[0]), bind: (...given) => statement(sql, given) };
  };
  const db = {
    sqlite,
    before: (): unknown => undefined,
    after: (): unknown => undefined,
    prepare: statement,
    batch: (statements) => around(() => statements.map((one) => one.rows())),
    coinsOf: (player) => sqlite.prepare("SELECT total(coins) AS n FROM payments WHERE player = ?").get(player)!.n,
    give: (player, coins) => sqlite.prepare("INSERT INTO payments VALUES (?, ?, ?, NULL)").run(player, player, coins),
  };
  return db;
}

export const QUESTIONS = memoryD1().sqlite.prepare("SELECT * FROM questions").all() as Record<string, string>[];

/** The right choice for a question that a page shows, looked up in the migrations. */
export function rightChoice({ text, choices }: { text: string; choices: readonly string[] }): number {
  return choices.indexOf(QUESTIONS.find((row) => row.text === text)!.answer!);
}
