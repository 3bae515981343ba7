import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse, stringify } from "smol-toml";
import { describe, expect, onTestFinished, test } from "vitest";
import { experimental_readRawConfig } from "wrangler";
import { checkWorker } from "../../src/cli/check-worker.ts";
import { folderWith } from "../support/folders.ts";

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

const COMPLETE = workerWith("Match, Lobby, Ledger");
const CLASSES = ["Match", "Lobby", "Ledger"];

const DECLARATIONS = {
  exports: (names) => ({
    exports: Object.fromEntries(names.map((name) => [name, { type: "durable-object", storage: "sqlite" }])),
  }),
  migrations: (names) => ({ migrations: [{ tag: "v1", new_sqlite_classes: names }] }),
  renames: (names) => ({
    migrations: [{ tag: "v2", renamed_classes: names.map((to) => ({ from: `Old${to}`, to })) }],
  }),
  bindings: (names) => ({
    durable_objects: { bindings: names.map((name) => ({ name: name.toUpperCase(), class_name: name })) },
  }),
  "an environment": (names) => ({ env: { live: DECLARATIONS.exports(names) } }),
};

/** As a Windows editor might save it: with a byte order mark and CRLF. The comment and the variable declare nothing. */
function configText(file, declarations) {
  const settings = { main: "worker.ts", vars: { TITLE: "Lobby" }, ...declarations };
  const text = file.endsWith(".toml")
    ? `# Lobby\n${stringify(settings)}`
    : `// Lobby\n${JSON.stringify(settings, null, 2).replace(/\n}$/, ", /* Lobby */\n}")}`;
  return `\ufeff${text.replaceAll("\n", "\r\n")}`;
}

describe.each(["wrangler.toml", "wrangler.jsonc", "wrangler.json"])("in %s", (file) => {
  const check = (declarations) =>
    checkWorker(folderWith({ "worker.ts": COMPLETE, [file]: configText(file, declarations) }));

  test.each(Object.entries(DECLARATIONS))("classes may be declared by %s", async (_, declare) => {
    await expect(check(declare(CLASSES))).resolves.toBeUndefined();
    await expect(check(declare(["Match", "Ledger"]))).rejects.toMatchObject({
      code: "misconfigured",
      message: expect.stringContaining(`${file} does not declare Lobby.`),
    });
  });

  test.each([
    ["exports", DECLARATIONS.exports(["Lobby"])],
    ["migrations", { migrations: [{ tag: "add-Lobby", new_sqlite_classes: ["Lobby"] }] }],
  ])("the advice is in the file's syntax, and keeps to its %s", async (style, expected) => {
    const { message } = await check(DECLARATIONS[style](["Match", "Ledger"])).catch((error) => error);
    expect((file.endsWith(".toml") ? parse : JSON.parse)(message.split("Add:\n")[1])).toEqual(expected);
  });

  test("a syntax error is left for wrangler to report", async () => {
    const root = folderWith({ "worker.ts": COMPLETE, [file]: `${configText(file, {})}\n]]` });
    await expect(checkWorker(root)).resolves.toBeUndefined();
  });
});

test.each([
  [["game/wrangler.toml", "game/wrangler.jsonc", "game/wrangler.json"], "wrangler.json"],
  [["game/wrangler.toml", "game/wrangler.jsonc"], "wrangler.jsonc"],
  [["game/wrangler.toml", "wrangler.toml"], "wrangler.toml"],
  [["game/wrangler.toml", "wrangler.jsonc"], join("..", "wrangler.jsonc")],
])("of %j, the file that is checked is the one that wrangler reads", async (paths, chosen) => {
  const configs = Object.fromEntries(paths.map((path) => [path, configText(path, {})]));
  const game = join(folderWith({ "worker.ts": COMPLETE, "game/worker.ts": COMPLETE, ...configs }), "game");
  const { message } = await checkWorker(game).catch((error) => error);
  expect(message.split(" ")[0]).toBe(chosen);
  expect(experimental_readRawConfig({ script: join(game, "worker.ts") }).configPath).toBe(join(game, chosen));
});

test.each(["--config other.jsonc", "--config=other.jsonc", "--env live -c other.jsonc"])(
  "%s names the file to check",
  async (flags) => {
    const root = folderWith({
      "worker.ts": COMPLETE,
      "wrangler.toml": CONFIG,
      "other.jsonc": configText("other.jsonc", {}),
    });
    await expect(checkWorker(root, flags.split(" "))).rejects.toThrow("other.jsonc does not declare Match.");
  },
);
