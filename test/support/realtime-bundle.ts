import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { runInThisContext } from "node:vm";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { ENTRY_POINTS, ROOT } from "../../scripts/entry-points.js";

/** What a realtime page imports from the two entry points. */
const ENTRY = `
  export { defineGame, t } from "edgetick";
  export { createClient } from "edgetick/client";
`;

/**
 * The bundle's gzipped size, and the source files that have any code in it.
 * It is made from the sources, or with `built` from the package in that folder, as an author's bundler would.
 */
export async function realtimeBundle(contents = ENTRY, built?: string) {
  const options = { bundle: true, minify: true, format: "esm", target: "es2022", write: false, metafile: true };
  const root = built ?? ROOT;
  const { outputFiles, metafile } = await build({
    ...options,
    absWorkingDir: root,
    alias: built ? {} : ENTRY_POINTS,
    stdin: { contents, resolveDir: root },
  });
  const files = Object.entries(Object.values(metafile.outputs)[0].inputs)
    .filter(([, { bytesInOutput }]) => bytesInOutput > 0)
    .map(([path]) => path.replace(/^dist\/(.*)\.js$/, "$1.ts"));
  return { gzipBytes: gzipSync(outputFiles[0].contents, { level: 9 }).length, files };
}

/** The main entry point as a page or a Worker gets it: bundled, with the swaps of the `browser` field. */
export async function importBundled() {
  const entryPoints = [join(ROOT, "src/index.ts")];
  const { outputFiles } = await build({ entryPoints, bundle: true, format: "iife", globalName: "api", write: false });
  return runInThisContext(`(() => { ${outputFiles[0].text}; return api; })()`);
}

/** The source files that export a symbol, wherever they have moved to. It throws if there is none, so a rename fails. */
export function filesExporting(symbol: string): string[] {
  const declaration = new RegExp(`^export (async )?(class|function|const) ${symbol}\\b`, "m");
  const files = globSync("{src,client}/**/*.ts", { cwd: ROOT })
    .filter((path) => declaration.test(readFileSync(join(ROOT, path), "utf8")))
    .map((path) => path.replaceAll("\\", "/"));
  if (files.length === 0) throw new Error(`Nothing in src/ or client/ exports ${symbol}. Give the test its new name.`);
  return files;
}
