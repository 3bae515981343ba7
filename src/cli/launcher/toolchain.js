// Finds or installs a Node that the tools accept, for `edgetick dev` and `exec` and for the repository's own npm scripts.
// This folder is plain JavaScript that needs no package, because Node 20 runs it in a fresh clone.
import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { OFFLINE_ENV } from "./offline.js";
import { run } from "./run.js";

export const WINDOWS = process.platform === "win32";

/** @param {string} version */
function isNewEnough(version) {
  const [major = 0, minor = 0] = version.replace("v", "").split(".").map(Number);
  return major > 22 || (major === 22 && minor >= 19);
}

/**
 * @param {string} root
 * @returns {Promise<string>} The path of a Node that wrangler, Miniflare and vitest accept.
 */
async function findNode(root) {
  if (isNewEnough(process.version)) return process.execPath;
  const prefix = join(root, ".node");
  const node = join(prefix, WINDOWS ? "node.exe" : "bin/node");
  const works = () => isNewEnough(spawnSync(node, ["--version"], { encoding: "utf8" }).stdout ?? "");
  if (works()) return node;

  const problem = `edgetick's tools need Node 22.19 or later, and this is Node ${process.versions.node}.`;
  const remedy = "Install Node 24 (https://nodejs.org), or install micromamba and run this again.";
  if (spawnSync("micromamba", ["--version"]).status !== 0) throw new Error(`${problem}\n${remedy}`);
  console.error(`${problem} Installing Node 24 from conda-forge into .node/`);
  // An interrupted install leaves a folder that micromamba refuses.
  rmSync(prefix, { recursive: true, force: true });
  await run("micromamba", ["create", "--yes", "--quiet", "--prefix", prefix, "-c", "conda-forge", "nodejs=24"]);
  if (!works()) throw new Error("micromamba could not install Node 24. Install it yourself (https://nodejs.org).");
  return node;
}

/**
 * Puts a suitable Node and the project's tools on this process's PATH, and turns off wrangler's calls home.
 * @param {string} root The project's folder.
 * @returns {Promise<string>} That Node's path.
 */
export async function useToolchain(root) {
  const node = await findNode(root);
  process.env.PATH = [dirname(node), join(root, "node_modules", ".bin"), process.env.PATH].join(delimiter);
  Object.assign(process.env, OFFLINE_ENV);
  return node;
}
