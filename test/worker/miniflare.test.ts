import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect } from "vitest";
import { ROOT } from "../../scripts/entry-points.js";

// The recipe's own files are written out and its test is imported, so what runs here is what the page says.
const page = readFileSync(join(ROOT, "docs/miniflare.md"), "utf8");
const files = [...page.matchAll(/```ts\n\/\/ (\S+)\n([^]*?)```/g)];
expect(files.map(([, name]) => name)).toEqual(["game.ts", "worker.ts", "worker.test.ts"]);

// Inside the repository, where the recipe's imports can be found.
mkdirSync(join(ROOT, ".wrangler"), { recursive: true });
const folder = mkdtempSync(join(ROOT, ".wrangler/recipe-"));
afterAll(() => rmSync(folder, { recursive: true, force: true }));
for (const [, name, code] of files) writeFileSync(join(folder, name!), code!);

await import(join(folder, "worker.test.ts"));
