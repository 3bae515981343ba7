import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { checkWorker } from "../../src/cli/check-worker.ts";

const CONFIG = `main = "worker.ts"\n${["Match", "Lobby", "Ledger"].map((name) => `[exports.${name}]\n`).join("")}`;
const workerWith = (names) => `import { createServer } from "edgetick/server";
const server = createServer({ games: [] });
export const { ${names} } = server;`;

function project(worker, config = CONFIG) {
  const root = mkdtempSync(join(tmpdir(), "edgetick-check-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  writeFileSync(join(root, "worker.ts"), worker);
  writeFileSync(join(root, "wrangler.toml"), config);
  return root;
}

test("a Worker that exports and declares its three classes passes", async () => {
  await expect(checkWorker(project(workerWith("Match, Lobby, Ledger")))).resolves.toBeUndefined();
});

test("a missing class export is named, with the line to add", async () => {
  await expect(checkWorker(project(workerWith("Match, Lobby")))).rejects.toThrow(
    "worker.ts does not export Ledger. Add: export const { Match, Lobby, Ledger } = server;",
  );
});

test("a class that wrangler.toml leaves out is named, with the block to add", async () => {
  const root = project(workerWith("Match, Lobby, Ledger"), CONFIG.replace("[exports.Lobby]", "# [exports.Lobby]"));
  await expect(checkWorker(root)).rejects.toThrow("wrangler.toml does not declare Lobby. Add:\n[exports.Lobby]");
});
