import { execFile } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { ENTRY_POINTS } from "../../scripts/entry-points.js";
import { filesOf, projectOf } from "./pages.ts";

test("the offline sample prints what its comments say, on the real clock, and its process exits", async () => {
  const files = { ...filesOf("README.md"), ...filesOf("docs/offline.md") };
  const folder = projectOf(files);
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const outfile = join(folder, "offline.js");
  await build({ entryPoints: [join(folder, "offline.ts")], alias: ENTRY_POINTS, bundle: true, format: "esm", outfile });
  const { stdout, stderr } = await promisify(execFile)(process.execPath, [outfile], { timeout: 20_000, env: {} });
  const promised = [...files["offline.ts"].matchAll(/console\.log.* \/\/ (.*)/g)].map(([, line]) => line);
  expect([stdout.trim().split("\n"), stderr]).toEqual([promised, ""]);
});
