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
import { isViteProject, viteLaunch } from "./vite-project.ts";

export function projectRoot(): string {
  for (let folder = process.cwd(); ; folder = dirname(folder)) {
    if (existsSync(join(folder, "package.json"))) return folder;
    if (folder === dirname(folder)) fail("no_project", "This folder is in no project. `edgetick init DIR` makes one.");
  }
}

export function findTool(root: string, name: "wrangler" | "vite"): string {
  try {
    return join(createRequire(join(root, "package.json")).resolve(`${name}/package.json`), `../bin/${name}.js`);
  } catch {
    return fail("no_tool", `${name} is not installed in ${root}. Run \`npm install --save-dev ${name}\` there.`);
  }
}

export function nodeFor(root: string): Promise<string> {
  return useToolchain(root).catch((error: unknown) => fail("no_tool", messageOf(error)));
}

async function devOnVite(root: string, port: number, flags: string[]): Promise<number> {
  const [vite, wrangler] = [findTool(root, "vite"), findTool(root, "wrangler")];
  await checkWorker(root);
  const node = await nodeFor(root);
  console.log(`Starting the game at http://localhost:${port}`);
  const { args, env, notice } = viteLaunch(port, flags, await hasConsole(root, []));
  if (notice) console.log(notice);
  await migrateLocalDatabases(root, [node, wrangler], devFlags(port, []));
  return run(node, [vite, ...args], { cwd: root, env: { ...process.env, ...env } });
}

async function devOnWrangler(root: string, port: number, flags: string[]): Promise<number> {
  const wrangler = findTool(root, "wrangler");
  await checkWorker(root, flags);
  const node = await nodeFor(root);
  console.log(`Starting the game at http://localhost:${port}`);
  const local = (await hasConsole(root, flags)) ? localConsole(port, flags) : null;
  if (local) console.log(local.notice);
  const allFlags = [...devFlags(port, flags), ...(local?.flags ?? [])];
  await migrateLocalDatabases(root, [node, wrangler], allFlags);
  return run(node, [wrangler, "dev", "--live-reload", ...allFlags], { cwd: root });
}

export function dev(port: number, flags: string[]): Promise<number> {
  const root = projectRoot();
  return (isViteProject(root) ? devOnVite : devOnWrangler)(root, port, flags);
}

export async function exec(tool: string, args: string[]): Promise<number> {
  const root = projectRoot();
  if (tool === "wrangler" && args[0] === "deploy") await checkWorker(process.cwd(), args);
  await nodeFor(root);
  return run(tool, args, { shell: WINDOWS });
}
