// Holds all that a page can import to the oldest browsers that docs/limits.md names.
import { build } from "esbuild";
import { expect, test } from "vitest";
import { ROOT } from "../scripts/entry-points.js";
import { NEWER_BUILT_INS } from "./support/newer-built-ins.ts";

const OLDEST = ["safari15.4", "chrome93", "firefox92"];
const ENTRIES = ["src/index.ts", "client/index.ts", "client/react/index.ts", "client/devtools/index.ts"];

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

test.each(ENTRIES)("%s needs no newer syntax or built-in than the oldest browsers have", async (entry) => {
  const code = await bundle(entry, ["esnext"]);
  expect((await bundle(entry, OLDEST)) === code, "esbuild had to rewrite some syntax").toBe(true);
  expect(NEWER_BUILT_INS.filter((path) => uses(code, path))).toEqual([]);
});

test("the search finds a newer method and a newer function", () => {
  const code = "AbortSignal.timeout(rows.toSorted()[0])";
  expect(NEWER_BUILT_INS.filter((path) => uses(code, path))).toEqual([
    "AbortSignal.timeout",
    "Array.prototype.toSorted",
  ]);
});
