// Numbers that the docs copy from the code.
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../../scripts/entry-points.js";
import { MATCHMAKING, REGISTRY } from "../../src/runtime/cost.ts";

const read = (path) => readFileSync(join(ROOT, path), "utf8");

test("the table of matchmaking's cost has the counts that estimateCost prices", () => {
  const [, section] = read("docs/deploying.md").split(/^### (?:The cost of matchmaking|Estimating.*)$/m);
  const rows = section.match(/(\| +\d+ ){4}(?=\|$)/gm).map((row) => row.match(/\d+/g).map(Number));
  const priced = [MATCHMAKING.perMatch, MATCHMAKING.perJoin, REGISTRY.perJoin, REGISTRY.perUpdate];
  expect(rows).toEqual(priced.map((use) => [use.workerRequests, use.objectRequests, use.rowsRead, use.rowsWritten]));
});

test("the docs name the tarball that npm pack writes", () => {
  const pages = globSync(["README.md", "docs/**/*.md"], { cwd: ROOT });
  const named = pages.flatMap((page) => read(page).match(/edgetick-\S+\.tgz/g) ?? []);
  expect(new Set(named)).toEqual(new Set([`edgetick-${JSON.parse(read("package.json")).version}.tgz`]));
});
