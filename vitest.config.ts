import { globSync, readFileSync } from "node:fs";
import { defineConfig } from "vitest/config";
import { ENTRY_POINTS, ROOT } from "./scripts/entry-points.js";
import { LongestFirst } from "./test/support/longest-first.ts";

const files = globSync("test/**/*.test.{ts,tsx}", { cwd: ROOT });
/** A file that replaces a module or a global needs a process of its own, and JSX needs Vite. */
const needsIsolation = (path: string): boolean =>
  path.endsWith(".tsx") || /\bvi\.(mock|stubGlobal)\(/.test(readFileSync(`${ROOT}/${path}`, "utf8"));

// These only catch a hang: no test measures speed. On two slow, shared cores the longest test takes over two minutes.
const timeouts = { testTimeout: 600_000, hookTimeout: 600_000 };

export default defineConfig({
  test: {
    // More than the two cores that the suite is sized for, because tests of workerd and Chromium mostly wait.
    maxWorkers: 4,
    sequence: { sequencer: LongestFirst },
    globalSetup: "test/support/run-folder.ts",
    projects: [
      {
        // Files share their processes and use Node's own loader, so the library is compiled once and stays optimised.
        test: {
          ...timeouts,
          name: "shared",
          include: files.filter((path) => !needsIsolation(path)),
          isolate: false,
          setupFiles: "test/support/restored-globals.ts",
          experimental: { viteModuleRunner: false, nodeLoader: false },
          execArgv: ["--import", new URL("scripts/resolve-sources.js", import.meta.url).href],
        },
      },
      {
        resolve: {
          // Anchored, or "edgetick" would also capture "edgetick/client".
          alias: Object.entries(ENTRY_POINTS).map(([name, source]) => ({
            find: new RegExp(`^${name}$`),
            replacement: source,
          })),
        },
        test: { ...timeouts, name: "isolated", include: files.filter(needsIsolation) },
      },
    ],
  },
});
