// `npm start [-- --port N]`: serves the examples and their backend. Other arguments go to `wrangler dev` as they are.
import { join } from "node:path";
import { parseArgs } from "node:util";
import { ROOT } from "./entry-points.js";
import { run } from "./run.js";

const DEFAULT_PORT = "8787";

const args = process.argv.slice(2);
const { values } = parseArgs({ args, options: { port: { type: "string" } }, strict: false });
const port = String(values.port ?? DEFAULT_PORT);
if (!/^\d+$/.test(port) || Number(port) < 1 || Number(port) > 65_535) {
  console.error("--port needs a number from 1 to 65535, as in `npm start -- --port 9000`.");
  process.exit(2);
}

const defaults = {
  ip: "127.0.0.1",
  port,
  // A free inspector port and storage of its own let a second server run beside the first.
  "inspector-port": "0",
  "persist-to": join(".wrangler", port === DEFAULT_PORT ? "state" : `state-${port}`),
};
const flags = Object.entries(defaults).flatMap(([name, value]) => (name in values ? [] : [`--${name}`, value]));

console.log(`Starting the examples at http://localhost:${port}`);
const wrangler = join(ROOT, "node_modules/wrangler/bin/wrangler.js");
process.exitCode = await run(process.execPath, [wrangler, "dev", ...flags, ...args], { cwd: ROOT });
