// Serves a recipe from its page's own blocks: the Worker in workerd, its tables in D1, and its page.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { onTestFinished } from "vitest";
import { parseMarkdown } from "../../scripts/docs/markdown.ts";
import { ENTRY_POINTS, ROOT } from "../../scripts/entry-points.js";
import { writeFiles } from "../support/folders.ts";
import { startWorkerd } from "../worker/workerd.ts";
import { filesOf, projectOf } from "./pages.ts";

export const PATIENCE = { timeout: 30_000 };

export function blocksOf(recipe, language) {
  const { blocks } = parseMarkdown(readFileSync(join(ROOT, `docs/recipes/${recipe}.md`), "utf8"));
  return blocks.filter((block) => block.language === language).map(({ code }) => code);
}

async function bundle(path, settings) {
  const common = { alias: ENTRY_POINTS, bundle: true, write: false, format: "esm" };
  return (await build({ ...common, ...settings, entryPoints: [path] })).outputFiles[0].text;
}

/** Adds the page to the recipe's Worker, as static files would be. Any origin may load it, as a sandbox needs. */
const withPage = (html, script) => `
  import app from "./worker.ts";
  export * from "./worker.ts";
  app.get("/", (c) => c.html(${JSON.stringify(html)}));
  const headers = { "content-type": "text/javascript", "access-control-allow-origin": "*" };
  app.get("/main.js", (c) => c.body(${JSON.stringify(script)}, 200, headers));
  export default app;`;

/** `files` go under the recipe's own, `edit` changes every file's text, and `vars` are the Worker's. */
export async function serveRecipe(recipe, { files = {}, edit = (code) => code, vars = {} } = {}) {
  const sources = Object.entries({ ...files, ...filesOf(`docs/recipes/${recipe}.md`) });
  const folder = projectOf(Object.fromEntries(sources.map(([name, code]) => [name, edit(code)])));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));

  const html = blocksOf(recipe, "html").at(-1);
  if (html) writeFiles(folder, { "site.js": withPage(html, await bundle(join(folder, "main.ts"))) });
  const forWorkerd = { conditions: ["workerd"], external: ["cloudflare:workers"] };
  const source = await bundle(join(folder, html ? "site.js" : "worker.ts"), forWorkerd);
  const texts = Object.entries(vars).map(([name, value]) => [name, { type: "text", value }]);
  const workerd = await startWorkerd({ source, env: { DB: { type: "d1", id: recipe }, ...Object.fromEntries(texts) } });
  onTestFinished(() => workerd.close());

  const database = await workerd.miniflare.getD1Database("DB");
  for (const tables of blocksOf(recipe, "sql")) await database.exec(tables);
  return { url: workerd.url, logs: workerd.logs, database, load: (name) => import(join(folder, name)) };
}

/** Awaits a join, and closes its client when the test ends. */
export async function enter(joining) {
  const match = await joining;
  onTestFinished(() => match.disconnect());
  return match;
}
