// Holds all that a page can import to the oldest browsers that docs/limits.md names.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { ENTRY_POINTS, ROOT } from "../scripts/entry-points.js";
import { NEWER_BUILT_INS } from "./support/newer-built-ins.ts";

/** Versions are in the order of the page's columns. */
const BROWSERS = ["safari", "chrome", "firefox"];
const OLDEST = [15.4, 93, 92];
/** The first versions that have each newer built-in which an entry point uses. */
const FIRST_VERSIONS = {
  "Array.prototype.findLastIndex": [15.4, 97, 104],
  "Array.prototype.toReversed": [16, 110, 115],
  "Array.prototype.toSorted": [16, 110, 115],
  "Intl.Segmenter": [14.1, 87, 125],
};
const SEARCHED = [...new Set([...NEWER_BUILT_INS, ...Object.keys(FIRST_VERSIONS)])];

/** Each entry point of the page's table, with its versions. A name such as `/client` is short for `edgetick/client`. */
const STATED = readFileSync(join(ROOT, "docs/limits.md"), "utf8")
  .match(/^\| `edgetick.*(\| [\d.]+ +){3}\|$/gm)
  .map((row) => row.split("|").slice(1, -1))
  .flatMap(([names, ...versions]) =>
    [...names.matchAll(/`(?:edgetick)?(.*?)`/g)].map(([, path]) => [`edgetick${path}`, versions.map(Number)]),
  );

async function bundle(entry: string, target: string[]) {
  const options = { bundle: true, format: "esm", packages: "external", minifyWhitespace: true, write: false };
  // These browsers all have \p{…}. esbuild rewrites it for any that lacks the newest Unicode scripts.
  const supported = { "regexp-unicode-property-escapes": true };
  const { outputFiles } = await build({ ...options, absWorkingDir: ROOT, entryPoints: [entry], target, supported });
  return outputFiles[0].text;
}

/** A method is looked for by its name alone, whatever it is called on. */
function uses(code: string, path: string) {
  const [, method] = path.split(".prototype.");
  return new RegExp(method ? `\\.${method}\\(` : `\\b${path}\\b`).test(code);
}

test("the page names the oldest browsers for each of a page's entry points", () => {
  const paths = ["", "/client", "/react", "/devtools", "/peer", "/local"];
  expect(STATED.map(([name]) => name)).toEqual(paths.map((path) => `edgetick${path}`));
});

test.each(STATED)("%s needs exactly the browsers that the page names", async (name, versions) => {
  const code = await bundle(ENTRY_POINTS[name], ["esnext"]);
  const target = BROWSERS.map((browser, column) => `${browser}${versions[column]}`);
  expect((await bundle(ENTRY_POINTS[name], target)) === code, "esbuild had to rewrite some syntax").toBe(true);
  expect(code.match(/\(\?<[=!]/), "a lookbehind, even in a string, needs Safari 16.4").toBe(null);
  const used = SEARCHED.filter((path) => uses(code, path));
  expect(used.filter((path) => !FIRST_VERSIONS[path])).toEqual([]);
  const needed = OLDEST.map((oldest, column) => Math.max(oldest, ...used.map((path) => FIRST_VERSIONS[path][column])));
  expect(needed, `it uses ${used.join(", ")}`).toEqual(versions);
});

test("the search finds a newer method and a newer function", () => {
  const code = "AbortSignal.timeout(rows.toSorted()[0])";
  expect(SEARCHED.filter((path) => uses(code, path))).toEqual(["AbortSignal.timeout", "Array.prototype.toSorted"]);
});
