// What a realtime game's page downloads of the library, from the built package.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { ENTRY_POINTS, ROOT } from "../scripts/entry-points.js";
import { verdict } from "./support/measure.ts";

const BUDGET_BYTES = 24_000;
const PAGES = {
  edgetick: `export { defineGame, t } from "edgetick"; export { createClient } from "edgetick/client";`,
  "edgetick/local, with rules": `export { defineGame, defineRules, t } from "edgetick"; export { createLocalMatch } from "edgetick/local";`,
  "edgetick/peer, with rules": `export { defineGame, defineRules, t } from "edgetick"; export { createPeerClient } from "edgetick/peer";`,
  "Colyseus, with prediction": `export { Client, Predict } from "@colyseus/sdk";`,
};

export async function run(): Promise<void> {
  execFileSync(process.execPath, [join(ROOT, "scripts/compile.js"), "build"], { stdio: "inherit" });
  const inDist = (source: string): string => join(ROOT, "dist", source.slice(ROOT.length).replace(/ts$/, "js"));
  const alias = Object.fromEntries(Object.entries(ENTRY_POINTS).map(([name, source]) => [name, inDist(source)]));
  const rows = [];
  for (const [name, contents] of Object.entries(PAGES)) {
    const { outputFiles } = await build({
      stdin: { contents, resolveDir: import.meta.dirname },
      alias,
      bundle: true,
      minify: true,
      format: "esm",
      write: false,
    });
    const minified = outputFiles[0]!.contents;
    const gzipped = gzipSync(minified, { level: 9 }).length;
    rows.push({
      Client: name,
      "Minified (KB)": (minified.length / 1000).toFixed(1),
      "Gzipped (KB)": (gzipped / 1000).toFixed(1),
      Target: name === "edgetick" ? verdict("at most 24 KB", gzipped <= BUDGET_BYTES) : "",
    });
  }
  console.table(rows);
}
