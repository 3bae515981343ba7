import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { copyStaticFiles } from "../../../src/cli/serve/static-files.ts";
import { folderWith } from "../../support/folders.ts";

test("links that lead in a circle, nowhere or to a neighbour with a longer name are left out", () => {
  const folder = folderWith({ "site/a/one.txt": "", "site/b/two.txt": "", "site-private/key": "" });
  const links = { "a/b": "../b", "b/a": "../a", broken: "nowhere", near: "../site-private", self: "self", up: ".." };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(folder, "site", name));

  const leftOut = copyStaticFiles(join(folder, "site"), join(folder, "copy"));
  expect(leftOut).toEqual(["a/b/a", "b/a/b", "broken", "near", "self", "up"]);
  const files = readdirSync(join(folder, "copy"), { recursive: true, encoding: "utf8" }).filter((path) =>
    path.endsWith(".txt"),
  );
  expect(files.sort()).toEqual(["a/b/two.txt", "a/one.txt", "b/a/one.txt", "b/two.txt"]);
});
