// Applies a project's new D1 migrations, in a run of workerd that listens on no port.
import { execFileSync } from "node:child_process";
import { globSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { fail } from "../../core/errors.ts";
import type { Project } from "./build.ts";
import { runQuietly } from "./children.ts";
import type { DataFolder } from "./data-folder.ts";
import { type Database, databaseConfigOf } from "./settings.ts";

const REPORT = "edgetick-migrations: ";
/** D1 takes 100,000 bytes in one query, however many statements it has. */
const MAX_QUERY_BYTES = 99_000;
const SPLITTER = `JSON.stringify(require("wrangler").unstable_splitSqlQuery(fs.readFileSync(0, "utf8")))`;

/** Records each file in wrangler's own table. A file and its record are one transaction. */
const MIGRATOR = `
export default {
  async test(_controller, env) {
    for (const { binding, table, files } of DATABASES) {
      const database = env[binding];
      await database.prepare(\`CREATE TABLE IF NOT EXISTS \${table} (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, applied_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP NOT NULL
      )\`).run();
      const applied = (await database.prepare(\`SELECT name FROM \${table}\`).raw()).flat();
      for (const { name, queries } of files.filter(({ name }) => !applied.includes(name))) {
        try {
          const record = database.prepare(\`INSERT INTO \${table} (name) VALUES (?)\`).bind(name);
          // A query may not be empty, or end with a comment.
          await database.batch([...queries.map((sql) => database.prepare(\`\${sql}\\n;SELECT 1\`)), record]);
          console.log("${REPORT}" + JSON.stringify(\`Applied \${name} to \${binding}.\`));
        } catch (error) {
          console.log("${REPORT}" + JSON.stringify(\`\${name} failed on \${binding}, and changed nothing. \${error.message}\`));
          throw error;
        }
      }
    }
  },
};`;

/** A long file is split as wrangler splits it. That runs in another process, so the server does not keep wrangler in memory. */
function queriesOf(root: string, path: string): string[] {
  const sql = new TextDecoder().decode(readFileSync(path));
  if (Buffer.byteLength(sql) <= MAX_QUERY_BYTES) return [sql];
  const options = { cwd: root, input: sql, encoding: "utf8", maxBuffer: Infinity } as const;
  return JSON.parse(execFileSync(process.execPath, ["--input-type=commonjs", "-p", SPLITTER], options)) as string[];
}

function migrationsOf({ root, configPath }: Project, database: Database): { name: string; queries: string[] }[] {
  const base = dirname(configPath);
  const folder = resolve(base, database.migrations_dir ?? "migrations");
  const pattern = database.migrations_pattern;
  return globSync(pattern ? relative(folder, resolve(base, pattern)) : "*.sql", { cwd: folder })
    .map((path) => ({ name: path.replaceAll(sep, "/"), queries: queriesOf(root, join(folder, path)) }))
    .sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
}

/** Throws if one fails, since the Worker would then run on the wrong tables. */
export async function migrate(workerd: string, project: Project, data: DataFolder, signal: AbortSignal): Promise<void> {
  const databases = (project.settings.d1_databases ?? [])
    .map((database) => ({
      binding: database.binding,
      table: `"${(database.migrations_table ?? "d1_migrations").replaceAll('"', '""')}"`,
      files: migrationsOf(project, database),
    }))
    .filter(({ files }) => files.length > 0);
  if (databases.length === 0) return;

  const folder = join(data.build, "migrator");
  mkdirSync(folder);
  writeFileSync(join(folder, "main.js"), `const DATABASES = ${JSON.stringify(databases)};${MIGRATOR}`);
  const config = { ...databaseConfigOf(project.settings), main: "main.js" };
  writeFileSync(join(folder, "wrangler.json"), JSON.stringify(config));
  // `workerd test` runs a Worker's `test` handler once, and exits.
  const args = ["test", "--experimental", "--data-dir", data.state, folder];
  const { isOk, output } = await runQuietly(workerd, args, { signal });
  const reports = [...output.matchAll(new RegExp(`${REPORT}(".*")`, "g"))].map(
    ([, text]) => JSON.parse(text!) as string,
  );
  const failure = isOk ? undefined : reports.at(-1)?.includes("changed nothing") ? reports.pop() : output;
  for (const report of reports) console.log(report);
  if (failure !== undefined) fail("bad_migration", `The server did not start, because of a migration.\n${failure}`);
}
