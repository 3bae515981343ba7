import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { consoleModules } from "../scripts/api/console.ts";
import { Declarations } from "../scripts/api/declarations.ts";
import { listApi } from "../scripts/api/listing.ts";
import { OPENAPI_MODULE_PATH, openApiModule } from "../scripts/api/openapi.ts";
import { rapierModules } from "../scripts/api/rapier.ts";
import { ROOT } from "../scripts/entry-points.js";
import { folderWith } from "./support/folders.ts";

test("the public API is the one listed in api/", async () => {
  const folder = join(ROOT, "api");
  const listing = await listApi();
  expect(readdirSync(folder).sort()).toEqual([...listing.keys()].sort());
  for (const [name, text] of listing) {
    const advice = `api/${name} differs. If the change is meant and breaks nobody, run \`npm run api\``;
    expect.soft(text, advice).toBe(readFileSync(join(folder, name), "utf8"));
  }
});

test("the OpenAPI document that the Worker serves is the one that its routes describe", () => {
  expect(readFileSync(OPENAPI_MODULE_PATH, "utf8"), "Run `npm run api`").toBe(openApiModule());
});

test("the console's page and routes that the Worker serves are built from their sources", () => {
  for (const [path, source] of consoleModules())
    expect(readFileSync(path, "utf8") === source, "Run `npm run api`").toBe(true);
});

test("the copies of Rapier's JavaScript are those of the versions that the package asks for", () => {
  const { peerDependencies } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  for (const [path, source] of rapierModules()) {
    expect(readFileSync(path, "utf8") === source, "Run `npm run api`").toBe(true);
    const [, name, version] = source.split(/,? /, 3);
    expect(peerDependencies[name]).toBe(version);
  }
});

test("the listing spells out the types that an export reaches, however indirectly, and no others", () => {
  const folder = folderWith({
    "index.d.ts": `export { make as create } from "./make.ts";`,
    "make.d.ts": `import type { Options } from "./types.ts";
      export declare function make(options: Options): import("./types.ts").Made;`,
    "types.d.ts": `interface Base { size: typeof SIZE }
      declare const SIZE = 3;
      export interface Options extends Base { Unused: 1 }
      export type Made = string;
      export type Unused = never;`,
  });
  expect(new Declarations(folder).list(["index.d.ts"])[0]!.trim().split("\n\n")).toEqual([
    "// Exported as create\nexport function make(options: Options): Made;",
    "// Not exported, but part of the types above",
    "interface Base { size: typeof SIZE }",
    "type Made = string;",
    "interface Options extends Base { Unused: 1 }",
    "const SIZE = 3;",
  ]);
});
