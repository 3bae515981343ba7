// The docs as the package carries them, and llms.txt, which is their index for coding agents.
import { cpSync, globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { brokenLinks } from "../../scripts/docs/links.ts";
import { ROOT } from "../../scripts/entry-points.js";
import { runProgram } from "../support/command.ts";
import { folderWith } from "../support/folders.ts";

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const PAGES = globSync(["README.md", "docs/**/*.md"], { cwd: ROOT });

test("llms.txt lists every page once, under its title, and no other", () => {
  const listed = read("llms.txt").match(/(?<=^- )\[.+\]\(.+\)(?=: \S)/gm);
  const pages = PAGES.map((page) => `[${/^# (.+)/.exec(read(page))[1]}](${page})`);
  expect(listed.sort()).toEqual(pages.sort());
});

test("the package has every page, and all that they link to except screenshots", async () => {
  // With no scripts, npm lists the files without building the package.
  const source = folderWith({ "package.json": JSON.stringify({ ...JSON.parse(read("package.json")), scripts: {} }) });
  for (const path of ["README.md", "LICENSE", "llms.txt", "docs", "templates"])
    cpSync(join(ROOT, path), join(source, path), { recursive: true });
  const { stdout } = await runProgram("npm", ["pack", "--dry-run", "--json"], { cwd: source });
  const [{ files }] = Object.values(JSON.parse(stdout));
  const packed = folderWith(Object.fromEntries(files.map(({ path }) => [path, readFileSync(join(source, path))])));

  const broken = ["llms.txt", ...PAGES].flatMap((page) => brokenLinks(packed, page));
  const advice = "The package has no examples or tests. Name such a file by its path, with no link.";
  expect(
    broken.filter((problem) => !problem.includes(".png leads")),
    advice,
  ).toEqual([]);
});
