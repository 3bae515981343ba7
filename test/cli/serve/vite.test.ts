import { rmSync } from "node:fs";
import { createClient } from "edgetick/client";
import { expect, onTestFinished, test } from "vitest";
import { ENTRY_POINTS } from "../../../scripts/entry-points.js";
import { projectOf } from "../../docs/pages.ts";
import { freePort } from "../../worker/workerd.ts";
import { falling } from "./games.ts";
import { PATIENCE, SOURCES, WRANGLER_TOML, read, send, startServe } from "./support.ts";

test("a Vite project is served in its chosen environment, with its page, its database and Rapier", async () => {
  const folder = projectOf({
    ...SOURCES,
    "package.json": `{ "type": "module", "devDependencies": { "@cloudflare/vite-plugin": "*" } }`,
    "wrangler.toml": `${WRANGLER_TOML}
      analytics_engine_datasets = [{ binding = "EVENTS" }]
      [env.vps]
      vars.V_WHERE = "vps"
      d1_databases = [{ binding = "DB", database_name = "notes" }]`,
    "vite.config.js": `import { cloudflare } from "@cloudflare/vite-plugin";
      const alias = Object.entries(${JSON.stringify(ENTRY_POINTS)})
        .map(([name, replacement]) => ({ find: new RegExp("^" + name + "$"), replacement }));
      export default { plugins: [cloudflare()], resolve: { alias } };`,
    "index.html": `<script type="module" src="/main.js"></script>`,
    "main.js": `document.title = "The game";`,
    ".dev.vars": "V_DEV=dev",
    "migrations/0001_notes.sql": "CREATE TABLE notes (text TEXT); INSERT INTO notes VALUES ('first');",
    // Longer than one query may be.
    "migrations/0002_words.sql": `CREATE TABLE words (a);${"INSERT INTO words VALUES ('a;b');\r\n".repeat(4000)}
      INSERT INTO notes SELECT count(*) FROM words; /* The end */`,
    "migrations/0003_empty.sql": "",
  });
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const server = await startServe(folder, await freePort(), ["--env", "vps"]);
  onTestFinished(() => server.stop());

  const [, script] = /src="(.+?)"/.exec((await send(server, "/")).text);
  expect((await send(server, script)).text).toContain("The game");
  expect([await read(server, "/env"), await read(server, "/notes")]).toEqual([{ V_WHERE: "vps" }, ["first", "4000"]]);
  const match = await createClient(server.url).create(falling.game);
  onTestFinished(() => match.disconnect());
  await expect.poll(() => match.confirmed.balls.of(match.seat).position.y, PATIENCE).toBeCloseTo(0.5, 1);
});
