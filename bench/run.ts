// `npm run bench -- [SECTION...] [--data DIR] [--write]`
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, loadavg, totalmem, type } from "node:os";
import { join, relative, resolve } from "node:path";
import { parseArgs } from "node:util";
import { ROOT } from "../scripts/entry-points.js";
import { markdownTable, withSection } from "./support/markdown.ts";
import { NOT_RUN, type Settings } from "./support/settings.ts";

/** Each is a file of this folder that exports `run`. */
const SECTIONS: Record<string, string> = {
  sizes: "Snapshot size",
  cpu: "Server CPU for a live 16-player match",
  tick: "Capture, filter and encode: 1,000 entities, 64 viewers",
  still: "A tick beside state that stands still",
  snakes: "50 snakes of 400 points among 2,500 pellets",
  decode: "Decoding",
  "large-match": "250 players and 1,000 entities in workerd",
  scale: "Ten times the entities or the viewers",
  limits: "A match at each size limit",
  bursts: "The slowest tick that one player's burst causes",
  memory: "Memory of a 16-player match",
  bundle: "Client bundle",
  cellular: "Play on recorded cellular links",
  datagrams: "WebSocket and datagrams under simulated loss",
  loss: "WebSocket and data channels under packet loss",
  topologies: "A match on a player's page",
  mesh: "A mesh",
  cost: "Cost of an 8-player match",
  matchmaking: "Matchmaking",
  recovery: "Recovery",
  lockstep: "Lockstep",
  rapier: "A tick on Rapier: 100 bodies and 300 static colliders",
  "rapier-hashes": "Rapier's hashes in Node, workerd and Chromium",
  pitch: "Pitch: what a page draws, and what predicting costs",
};
const NEED_DATA = ["sizes", "cellular"];
const ON_LIMITS_PAGE = ["limits", "bursts"];
/** The page that holds a section's table. */
const pageOf = (name: string): string =>
  join(ROOT, "docs", ON_LIMITS_PAGE.includes(name) ? "limits.md" : "performance.md");
const USAGE = `Usage: npm run bench -- [SECTION...] [--data DIR] [--write]

  SECTION     ${Object.keys(SECTIONS).join(", ")}. By default all run.
  --data DIR  The public recordings: DIR/football.csv and DIR/traces/. docs/performance.md says where they are published.
  --write     Puts the tables into docs/performance.md and docs/limits.md, and the plots into docs/images/.`;

function stop(message: string): never {
  console.error(message);
  process.exit(2);
}

function readArguments(): { names: string[]; write: boolean; settings: Settings } {
  const options = { data: { type: "string" }, write: { type: "boolean" }, help: { type: "boolean" } } as const;
  try {
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const { write = false } = values;
    if (values.help) {
      console.log(USAGE);
      process.exit();
    }
    const names = positionals.length > 0 ? positionals : Object.keys(SECTIONS);
    // npm runs scripts in the package's folder, and keeps the caller's in INIT_CWD.
    const data = values.data && resolve(process.env.INIT_CWD ?? "", values.data);
    for (const name of names) if (!Object.hasOwn(SECTIONS, name)) throw new Error(`There is no section "${name}".`);
    if (data && !existsSync(data)) throw new Error(`There is no folder ${data}.`);
    return { names, write, settings: { data, images: join(ROOT, write ? "docs/images" : "bench/plots") } };
  } catch (error) {
    return stop(`${(error as Error).message}\n\n${USAGE}`);
  }
}

function versionOf(folder: string): string | undefined {
  const manifest = join(ROOT, folder, "package.json");
  return existsSync(manifest) ? (JSON.parse(readFileSync(manifest, "utf8")) as { version: string }).version : undefined;
}

function installPeers(): void {
  const { packages } = JSON.parse(readFileSync(join(ROOT, "bench/package-lock.json"), "utf8")) as {
    packages: Record<string, { version: string; optional?: boolean }>;
  };
  const isCurrent = Object.entries(packages).every(
    ([folder, { version, optional }]) => !folder || optional || versionOf(join("bench", folder)) === version,
  );
  if (isCurrent) return;
  console.error("Installing the peers into bench/node_modules");
  const options = { cwd: join(ROOT, "bench"), stdio: "inherit", shell: process.platform === "win32" } as const;
  if (spawnSync("npm", ["ci", "--ignore-scripts", "--no-audit", "--no-fund"], options).status !== 0)
    stop("npm could not install the peers: see its message above.");
}

function machine(): string {
  const colyseus = ["core", "schema", "sdk"].map(
    (name) => `${name} ${versionOf(`bench/node_modules/@colyseus/${name}`)}`,
  );
  const facts = {
    Hardware: `${cpus()[0]?.model.trim()}, ${availableParallelism()} cores, ${Math.round(totalmem() / 2 ** 30)} GB, ${type()}`,
    Runtimes: `Node ${process.versions.node}, workerd ${versionOf("node_modules/workerd")}`,
    Colyseus: colyseus.join(", "),
    "Load average at the start": loadavg()[0]!.toFixed(1),
  };
  return markdownTable(Object.entries(facts).map(([name, value]) => ({ "Measured with": name, "  ": value })));
}

/** Shows a section's output as it comes, and returns it, or null if the section failed. */
async function runSection(name: string, settings: Settings): Promise<string | null> {
  const script = [join(ROOT, "bench/support/section.ts"), name, JSON.stringify(settings)];
  const child = spawn(process.execPath, [...process.execArgv, "--expose-gc", ...script], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const interrupt = (): void => {
    child.kill();
    process.exit(1);
  };
  process.on("SIGTERM", interrupt);
  let output = "";
  child.stdout.setEncoding("utf8").on("data", (text: string) => {
    output += text;
    process.stdout.write(text);
  });
  const [status] = await once(child, "close");
  process.off("SIGTERM", interrupt);
  return status === 0 ? output : null;
}

const { names, write, settings } = readArguments();
const keep = (name: string, text: string): void =>
  writeFileSync(pageOf(name), withSection(readFileSync(pageOf(name), "utf8"), name, text));
const failed: string[] = [];
const startMs = performance.now();
installPeers();
const conditions = machine();
console.log(conditions);
if (write) keep("machine", conditions);
for (const name of names) {
  console.log(`\n## ${SECTIONS[name]} (${name})`);
  const output = await runSection(name, settings);
  if (output === null) failed.push(name);
  else if (write && NEED_DATA.includes(name) && !settings.data)
    console.log("Without --data, the page keeps its old table.");
  else if (write && output.startsWith(NOT_RUN)) console.log("The page keeps its old table.");
  else if (write) keep(name, output);
}
console.log(
  `\nDone in ${Math.round((performance.now() - startMs) / 1000)} s. Plots go to ${relative(ROOT, settings.images)}/.`,
);
if (failed.length > 0) {
  console.error(`These sections failed: ${failed.join(", ")}.`);
  process.exitCode = 1;
}
