import { posix } from "node:path";
import { expect, test } from "vitest";
import { buildPackage } from "./support/built-package.ts";
import { filesExporting, realtimeBundle } from "./support/realtime-bundle.ts";

/** The ceiling for the second release. It does not rise. docs/performance.md has the size today. */
const BUDGET_GZIP_BYTES = 24_000;
/** A page that plays offline holds the whole authority. */
const LOCAL_BUDGET_GZIP_BYTES = 110_000;
/** One with direct links also holds those, and the roles that a page can take. */
const PEER_BUDGET_GZIP_BYTES = 145_000;

/** Every folder that has code in the bundle. A subfolder counts as a folder of its own. */
const FOLDERS = [
  "client/api",
  "client/connection",
  "client/prediction",
  "client/replication",
  "client/session",
  "src/core",
  "src/core/codec",
  "src/core/game",
  "src/core/math",
  "src/core/protocol",
  "src/core/schema",
  "src/core/simulation",
  "src/core/world",
];

/** Exports that a realtime page does not need, by who does. Some of them share a folder with what it does need. */
const UNWANTED = {
  "the server": ["Authority", "encodeDelta", "encodeMessage", "decodePacket"],
  "the rules": ["defineRules", "checkGame", "checkFields", "checkRules", "Simulation", "History", "ruleActions"],
  lockstep: ["LockstepReplica", "decodeTurn", "readRecord", "checkWriter"],
  "sealed commands": ["Sealer", "SealedClient", "commitment", "sha256"],
  "storage and replays": ["decodeStored", "decodeReplay", "playReplay", "verifyReplay"],
  "tests and tools": ["simulate", "mountDevtools", "NetworkConditioner"],
};

// Sizes are those of the built package, whose internal names are shorter than the sources'.
const built = await buildPackage();
const { gzipBytes, files } = await realtimeBundle(undefined, built);

test("a realtime game's share of edgetick stays within its budget", async ({ annotate }) => {
  await annotate(`edgetick/client: ${gzipBytes} B gzipped`);
  expect(gzipBytes).toBeLessThanOrEqual(BUDGET_GZIP_BYTES);
});

test("the bundle takes code from each listed folder, and from no other folder or package", () => {
  expect([...new Set(files.map((path) => posix.dirname(path)))].sort()).toEqual(FOLDERS);
});

test.each(Object.entries(UNWANTED))("the bundle holds nothing that is only for %s", (_, symbols) => {
  expect(symbols.flatMap(filesExporting).filter((path) => files.includes(path))).toEqual([]);
});

test("every entry point that runs no match in the page, with all of its exports, holds nothing of those that do", async () => {
  const entries = ["src", "client", "client/devtools"].map((folder) => `export * from "./${folder}/index.ts";`);
  const whole = await realtimeBundle(entries.join(""));
  expect(whole.files).toContain("client/thread/mirror.ts");
  expect(whole.files.filter((path) => /^(client\/(local|peer)|src\/(match|runtime))\//.test(path))).toEqual([]);
});

test("a page that plays offline stays within its budget, and holds no server, peer or package", async ({
  annotate,
}) => {
  const local = await realtimeBundle(
    `
    export { defineGame, defineRules, t } from "edgetick";
    export { createLocalMatch } from "edgetick/local";
  `,
    built,
  );
  await annotate(`edgetick/local, with defineRules: ${local.gzipBytes} B gzipped`);
  expect(local.gzipBytes).toBeLessThanOrEqual(LOCAL_BUDGET_GZIP_BYTES);
  expect(local.files.filter((path) => path.startsWith("src/match/anchor/"))).toEqual([]);
  expect(
    local.files.filter((path) => !/^(client\/(?!peer)|src\/(core|match|runtime|define-rules))/.test(path)),
  ).toEqual([]);
});

test("a page with direct links stays within its budget, and holds no server or package", async ({ annotate }) => {
  const peer = await realtimeBundle(
    `
    export { defineGame, defineRules, t } from "edgetick";
    export { createPeerClient } from "edgetick/peer";
  `,
    built,
  );
  await annotate(`edgetick/peer, with defineRules: ${peer.gzipBytes} B gzipped`);
  expect(peer.gzipBytes).toBeLessThanOrEqual(PEER_BUDGET_GZIP_BYTES);
  expect(peer.files.filter((path) => !/^(client\/|src\/(core|match|runtime|define-rules))/.test(path))).toEqual([]);
});

test("looking for an export finds one that is bundled, and fails for one that does not exist", () => {
  expect(files).toContain(filesExporting("SnapshotReplica")[0]);
  expect(() => filesExporting("Snapshot")).toThrow("exports Snapshot");
});
