import { readFileSync } from "node:fs";
import { join } from "node:path";

export const ROOT = join(import.meta.dirname, "..");

/** @type {{ name: string, exports: Record<string, { default: string }> }} */
const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));

/**
 * Each public entry point ("edgetick/client") and the absolute path of its source, so that code in this repository
 * can import the package by name without a build.
 * @type {Record<string, string>}
 */
export const ENTRY_POINTS = Object.fromEntries(
  Object.entries(manifest.exports)
    .filter(([subpath]) => subpath !== "./package.json")
    .map(([subpath, target]) => [
      manifest.name + subpath.slice(1),
      join(ROOT, target.default.replace("./dist/", "").replace(/\.js$/, ".ts")),
    ]),
);
