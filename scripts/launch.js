// `launch.js COMMAND [ARGUMENT...]` runs a command under a Node that the tools accept, with the packages installed.
// It is the first thing to run in a fresh clone, so it is plain JavaScript for Node 20 and needs no package.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { OFFLINE_ENV } from "./offline.js";
import { run } from "./run.js";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const PRIVATE_NODE = join(ROOT, ".node");
const WINDOWS = process.platform === "win32";

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(message);
  process.exit(1);
}

/** @param {string} version */
function isNewEnough(version) {
  const [major = 0, minor = 0] = version.replace("v", "").split(".").map(Number);
  return major > 22 || (major === 22 && minor >= 19);
}

/** @returns {Promise<string>} The path of a Node that wrangler, Miniflare and vitest accept. */
async function findNode() {
  if (isNewEnough(process.version)) return process.execPath;
  const node = join(PRIVATE_NODE, WINDOWS ? "node.exe" : "bin/node");
  const works = () => isNewEnough(spawnSync(node, ["--version"], { encoding: "utf8" }).stdout ?? "");
  if (works()) return node;

  const problem = `edgetick's tools need Node 22.19 or later, and this is Node ${process.versions.node}.`;
  const remedy = "Install Node 24 (https://nodejs.org), or install micromamba and run this again.";
  if (spawnSync("micromamba", ["--version"]).status !== 0) fail(`${problem}\n${remedy}`);
  console.error(`${problem} Installing Node 24 from conda-forge into .node/`);
  // An interrupted install leaves a folder that micromamba refuses.
  rmSync(PRIVATE_NODE, { recursive: true, force: true });
  await run("micromamba", ["create", "--yes", "--quiet", "--prefix", PRIVATE_NODE, "-c", "conda-forge", "nodejs=24"]);
  if (!works()) fail("micromamba could not install Node 24. Install it yourself (https://nodejs.org).");
  return node;
}

/** @param {string} path */
function readJson(path) {
  return existsSync(join(ROOT, path)) ? JSON.parse(readFileSync(join(ROOT, path), "utf8")) : undefined;
}

/** Reads the packages themselves, not a stamp, so that any way of installing them counts. */
function packagesAreCurrent() {
  /** @type {Record<string, { version: string, optional?: boolean }>} */
  const locked = readJson("package-lock.json").packages;
  return Object.entries(locked).every(([folder, { version, optional }]) => {
    const installed = readJson(join(folder, "package.json"));
    return folder === "" || (installed ? installed.version === version : optional);
  });
}

async function installPackages() {
  console.error("Installing packages");
  // `npm ci` would empty node_modules under whatever else is running from it.
  const mode = existsSync(join(ROOT, "node_modules")) ? ["install", "--no-save"] : ["ci"];
  // No scripts: `prepare` would only build a dist/ that nothing here reads, and binaries come as packages.
  const flags = ["--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"];
  const status = await run("npm", [...mode, ...flags], { cwd: ROOT, shell: WINDOWS });
  if (status !== 0) fail("npm could not install the packages: see its message above.");
}

const [command, ...args] = process.argv.slice(2);
if (!command) fail("Usage: node scripts/launch.js COMMAND [ARGUMENT...]");

const node = await findNode();
process.env.PATH = [dirname(node), join(ROOT, "node_modules", ".bin"), process.env.PATH].join(delimiter);
Object.assign(process.env, OFFLINE_ENV);
if (!packagesAreCurrent()) await installPackages();

process.exitCode = await (command === "node"
  ? run(node, ["--import", new URL("resolve-sources.js", import.meta.url).href, ...args])
  : run(command, args, { shell: WINDOWS }));
