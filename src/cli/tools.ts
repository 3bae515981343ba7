// Runs an author's tools as the repository's launcher runs ours: offline, and under a Node that they accept.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fail, messageOf } from "../core/errors.ts";
import { checkWorker, hasConsole } from "./check-worker.ts";
import { devFlags } from "./launcher/dev-flags.js";
import { localConsole } from "./launcher/local-console.js";
import { run } from "./launcher/run.js";
import { WINDOWS, useToolchain } from "./launcher/toolchain.js";
import { migrateLocalDatabases } from "./local-databases.ts";

function projectRoot(): string {
  for (let folder = process.cwd(); ; folder = dirname(folder)) {
    if (existsSync(join(folder, "package.json"))) return folder;
    if (folder === dirname(folder)) fail("no_project", "This folder is in no project. `edgetick init DIR` makes one.");
  }
}

function findWrangler(root: string): string {
  try {
    return join(createRequire(join(root, "package.json")).resolve("wrangler/package.json"), "../bin/wrangler.js");
  } catch {
    return fail("no_tool", `wrangler is not installed in ${root}. Run \`npm install --save-dev wrangler\` there.`);
  }
}

function nodeFor(root: string): Promise<string> {
  return useToolchain(root).catch((error: unknown) => fail("no_tool", messageOf(error)));
}

export async function dev(port: number, flags: string[]): Promise<number> {
  const root = projectRoot();
  const wrangler = findWrangler(root);
  await checkWorker(root, flags);
  const node = await nodeFor(root);
  console.log(`Starting the game at http://localhost:${port}`);
  const local = (await hasConsole(root, flags)) ? localConsole(port, flags) : null;
  if (local) console.log(local.notice);
  const allFlags = [...devFlags(port, flags), ...(local?.flags ?? [])];
  await migrateLocalDatabases(root, [node, wrangler], allFlags);
  return run(node, [wrangler, "dev", "--live-reload", ...allFlags], { cwd: root });
}

export async function exec(tool: string, args: string[]): Promise<number> {
  const root = projectRoot();
  if (tool === "wrangler" && args[0] === "deploy") await checkWorker(process.cwd(), args);
  await nodeFor(root);
  return run(tool, args, { shell: WINDOWS });
}
