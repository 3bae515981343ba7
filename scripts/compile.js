// `compile.js check` type-checks the source, and `compile.js build` emits dist/, here or in another folder. Each part has
// its own tsconfig, and so its own platform. Plain JavaScript, because `prepare` runs under whichever Node installs it.
import { spawnSync } from "node:child_process";
import { chmodSync, cpSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { ROOT } from "./entry-points.js";
import { shortenNames } from "./shorten-names.js";
import { TSC } from "./tsc.js";

// A project also emits the files that it imports, so importers come first, and each part's own build overwrites theirs.
const PUBLISHED = ["src/cli", "src/admin", "src/cloudflare", "src/testing", "src/rapier", "client", "src"];
// These are only checked: src/http is emitted with the Worker that imports it, and `npm run api` bundles the page.
const UNPUBLISHED = [
  "src/http",
  "src/admin/page",
  "examples",
  "examples/tsconfig.worker.json",
  "bench",
  "scripts",
  "templates",
  "test/types",
];
// Its `browser` field leaves the checks of a definition out of bundles. The root's cannot name both sources and dist/.
const BROWSER_SWAPS = "src/core/game/package.json";
// Rapier's loaders are plain JavaScript, and keep their names. The `imports` of the root's package.json choose among the
// copies, as those of src/rapier/package.json do among the sources.
const RAPIER_LOADERS = "src/rapier/builds";

/**
 * Goes on after a failure, so that one run shows every error.
 * @param {string[]} projects
 * @param {string[]} flags
 */
function compile(projects, flags) {
  for (const project of projects) {
    const { status } = spawnSync(process.execPath, [TSC, "-p", project, ...flags], { cwd: ROOT, stdio: "inherit" });
    if (status === 0) continue;
    console.error(`tsc failed in ${project}.`);
    process.exitCode = 1;
  }
}

const [mode, ...only] = process.argv.slice(2);
if (mode === "check") {
  compile(only.length > 0 ? only : [...PUBLISHED, ...UNPUBLISHED], []);
} else if (mode === "build") {
  const dist = resolve(only[0] ?? ROOT, "dist");
  rmSync(dist, { recursive: true, force: true });
  // Build without checking types, so that an install is quick and does not fail on an unfinished edit.
  compile(PUBLISHED, ["--noEmit", "false", "--noCheck", "--declaration", "--stripInternal", "--outDir", dist]);
  await shortenNames(dist);
  const swaps = readFileSync(join(ROOT, BROWSER_SWAPS), "utf8");
  writeFileSync(join(dist, BROWSER_SWAPS), swaps.replaceAll('.ts"', '.js"'));
  cpSync(join(ROOT, RAPIER_LOADERS), join(dist, RAPIER_LOADERS), { recursive: true });
  const command = join(dist, "src/cli/main.js");
  if (existsSync(command)) chmodSync(command, 0o755);
} else {
  console.error("Usage: node scripts/compile.js build [FOLDER] | check [PROJECT...]");
  process.exitCode = 2;
}
