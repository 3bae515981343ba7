import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, expect, test } from "vitest";
import { ROOT } from "../../scripts/entry-points.js";
import { OFFLINE_ENV } from "../../src/cli/launcher/offline.js";
import { builtExamples, filesLoadedBy } from "../support/example-bundles.ts";
import { filesExporting } from "../support/realtime-bundle.ts";

const folder = mkdtempSync(join(tmpdir(), "edgetick-flag-"));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

test("flag's page holds no rules and no server code, its replay viewer holds the rules, and no page loads the dev tools unasked", async () => {
  const { metafile } = await builtExamples();
  const filesIn = (entry: string) => filesLoadedBy(metafile, entry);
  const serverSide = /rules\.ts|bot\.ts|worker|src\/match|client\/(local|peer)|node_modules/;
  const serverCore = ["Authority", "Simulation", "encodeMessage", "encodeDelta"].flatMap(filesExporting);

  const page = filesIn("examples/flag/main.ts");
  expect(page).toEqual(expect.arrayContaining(["examples/flag/game.ts", "client/session/session.ts"]));
  expect(page.filter((path) => serverSide.test(path) || serverCore.includes(path))).toEqual([]);

  expect(filesIn("examples/flag/practice.ts")).toContain("client/local/local-server.ts");
  expect(filesIn("examples/flag/on-player.ts")).toContain("client/peer/peer-node.ts");
  expect(filesIn("examples/skirmish/main.ts").filter((path) => path.includes("client/peer"))).toEqual([]);

  const viewer = filesIn("examples/flag/replay.ts");
  expect(viewer).toEqual(expect.arrayContaining(["examples/flag/rules.ts", "client/api/create-client.ts"]));

  for (const entry of [
    "flag/main.ts",
    "flag/replay.ts",
    "arena/main.ts",
    "pitch/main.ts",
    "cards/main.tsx",
    "skirmish/main.ts",
    "quiz/main.tsx",
  ])
    expect(filesIn(`examples/${entry}`).filter((path) => path.startsWith("client/devtools"))).toEqual([]);

  // Rapier and three.js are large, so only the pages that use them may hold them.
  const entries = Object.values(metafile.outputs).flatMap(({ entryPoint }) => entryPoint ?? []);
  for (const library of [/rapier/, /node_modules\/three\//])
    expect(entries.filter((entry) => filesIn(entry).some((path) => library.test(path))).sort()).toEqual([
      "examples/pitch/main.ts",
      "examples/pitch/replay.ts",
    ]);
});

test("wrangler deploy --dry-run passes", async () => {
  const outdir = join(folder, "worker");
  const { stdout } = await promisify(execFile)(
    process.execPath,
    [join(ROOT, "node_modules/wrangler/bin/wrangler.js"), "deploy", "--dry-run", "--outdir", outdir],
    { cwd: ROOT, env: { ...process.env, ...OFFLINE_ENV } },
  );
  expect(stdout).toContain("--dry-run: exiting now");
  expect(readFileSync(join(outdir, "worker.js"), "utf8")).toContain("examples/flag/rules.ts");
});
