// `npm start [-- --port N]`: serves the examples and their backend. Other arguments go to `wrangler dev` as they are.
import { join } from "node:path";
import { parseArgs } from "node:util";
import { DEFAULT_PORT, devFlags } from "../src/cli/launcher/dev-flags.js";
import { localConsole } from "../src/cli/launcher/local-console.js";
import { run } from "../src/cli/launcher/run.js";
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
process.exitCode = (await migrate()) || (await run(process.execPath, [wrangler, "dev", ...flags], { cwd: ROOT }));

/** Brings the quiz's local database up to date, in the storage that the server will use. Gives the exit status. */
async function migrate(): Promise<number> {
  const storage = parseArgs({ args: flags, options: { "persist-to": { type: "string" } }, strict: false });
  const command = ["d1", "migrations", "apply", "DB", "--local", "--persist-to", String(storage.values["persist-to"])];
  // With no input, wrangler does not ask for confirmation.
  return run(process.execPath, [wrangler, ...command], { cwd: ROOT, stdio: ["ignore", "ignore", "inherit"] });
}
