// Runs one section in this process, so that no section sees another's compiled code, heap or sockets.
import { markdownTable } from "./markdown.ts";
import type { Settings } from "./settings.ts";

const [name, settings] = process.argv.slice(2);
console.table = (table: Parameters<typeof markdownTable>[0]) => console.log(`\n${markdownTable(table)}\n`);
// Exiting, where a signal would kill, lets a section stop the servers that it started.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

const section = (await import(`../${name}.ts`)) as { run(settings: Settings): Promise<void> };
await section.run(JSON.parse(settings!) as Settings);
process.stdout.write("", () => process.exit());
