import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../../scripts/entry-points.js";
import { devFlags } from "../../src/cli/launcher/dev-flags.js";
import { migrateLocalDatabases } from "../../src/cli/local-databases.ts";
import { readWorkerConfig } from "../../src/cli/worker-config.ts";
import { runProgram } from "../support/command.ts";
import { folderWith } from "../support/folders.ts";

const WRANGLER = join(ROOT, "node_modules/wrangler/bin/wrangler.js");
const FILES = {
  "wrangler.json": JSON.stringify({
    name: "cup",
    main: "worker.ts",
    d1_databases: [
      { binding: "DB", database_name: "cup" },
      { binding: "BARE", database_name: "bare", migrations_dir: "absent" },
    ],
    env: { live: { d1_databases: [{ binding: "LIVE", database_name: "live" }] } },
  }),
  "migrations/0001_words.sql": "CREATE TABLE words (word TEXT); INSERT INTO words VALUES ('saffron');",
};

test("only the chosen environment's databases are migrated, and only those with migrations", () => {
  const root = folderWith(FILES);
  expect(readWorkerConfig(root, []).migratedDatabases).toEqual(["DB"]);
  expect(readWorkerConfig(root, ["-e", "live"]).migratedDatabases).toEqual(["LIVE"]);
});

test("the migrations reach the storage of the server's own port", async () => {
  const root = folderWith(FILES);
  await migrateLocalDatabases(root, [process.execPath, WRANGLER], devFlags(9000, []));
  const query = [
    "d1",
    "execute",
    "DB",
    "--local",
    "--persist-to=.wrangler/state-9000",
    "--command=SELECT * FROM words",
  ];
  expect((await runProgram(process.execPath, [WRANGLER, ...query], { cwd: root })).stdout).toContain("saffron");
});
