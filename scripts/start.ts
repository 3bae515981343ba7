// `npm start [-- --port N]`: serves the examples and their backend. Other arguments go to `wrangler dev` as they are.
import { join } from "node:path";
import { parseArgs } from "node:util";
import { DEFAULT_PORT, devFlags } from "../src/cli/launcher/dev-flags.js";
import { localConsole } from "../src/cli/launcher/local-console.js";
import { run } from "../src/cli/launcher/run.js";
import { migrateLocalDatabases } from "../src/cli/local-databases.ts";
import { ROOT } from "./entry-points.js";

const args = process.argv.slice(2);
const { values } = parseArgs({ args, options: { port: { type: "string" } }, strict: false });
const port = String(values.port ?? DEFAULT_PORT);
if (!/^\d+$/.test(port) || Number(port) < 1 || Number(port) > 65_535) {
  console.error("--port needs a number from 1 to 65535, as in `npm start -- --port 9000`.");
  process.exit(2);
}

const wrangler = join(ROOT, "node_modules/wrangler/bin/wrangler.js");
const local = localConsole(Number(port), args);
const flags = [...devFlags(Number(port), args), ...local.flags];

console.log(`Starting the examples at http://localhost:${port}`);
console.log(local.notice);
await migrateLocalDatabases(ROOT, [process.execPath, wrangler], flags);
process.exitCode = await run(process.execPath, [wrangler, "dev", ...flags], { cwd: ROOT });
