// `launch.js COMMAND [ARGUMENT...]` runs a command under a Node that the tools accept, with the packages installed.
// It is the first thing to run in a fresh clone, so it is plain JavaScript for Node 20 and needs no package.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { run } from "../src/cli/launcher/run.js";
import { WINDOWS, useToolchain } from "../src/cli/launcher/toolchain.js";

const ROOT = fileURLToPath(new URL("..", import.meta.url));

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(message);
  process.exit(1);
}

/** @param {string} path */
function readJson(path) {
  return existsSync(join(ROOT, path)) ? JSON.parse(readFileSync(join(ROOT, path), "utf8")) : undefined;
}

/**
 * Whether node_modules matches the lock file.
 * It reads each package's version, so any way of installing them counts.
 */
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

const node = await useToolchain(ROOT).catch((error) => fail(error.message));
if (!packagesAreCurrent()) await installPackages();

process.exitCode = await (command === "node"
  ? run(node, ["--import", new URL("resolve-sources.js", import.meta.url).href, ...args])
  : run(command, args, { shell: WINDOWS }));
