// Each port has its own storage, so wrangler's own command would migrate another database than the server's.
import { parseArgs } from "node:util";
import { run } from "./launcher/run.js";
import { readWorkerConfig } from "./worker-config.ts";

/** The flags of `wrangler dev` that choose a database. */
const CHOOSING_FLAGS = {
  "persist-to": { type: "string" },
  config: { type: "string", short: "c" },
  env: { type: "string", short: "e" },
} as const;

/**
 * Applies the D1 migrations of the Worker in `root` to the local storage that `wrangler dev` will use with `flags`.
 * `wrangler` is the Node and the script to run. A failure is only reported, since the game may run without it.
 */
export async function migrateLocalDatabases(
  root: string,
  [node, wrangler]: readonly [string, string],
  flags: string[],
): Promise<void> {
  const { values } = parseArgs({ args: flags, options: CHOOSING_FLAGS, strict: false });
  if (values.remote) return;
  const choice = Object.keys(CHOOSING_FLAGS).flatMap((name) => (name in values ? [`--${name}=${values[name]}`] : []));
  for (const binding of readWorkerConfig(root, flags)?.migratedDatabases ?? []) {
    const args = [wrangler, "d1", "migrations", "apply", binding, "--local", ...choice];
    // With no input, wrangler does not ask for confirmation.
    const status = await run(node, args, { cwd: root, stdio: ["ignore", "ignore", "inherit"] });
    if (status !== 0) console.error(`The migrations of ${binding} failed, so its local database is out of date.`);
  }
}
