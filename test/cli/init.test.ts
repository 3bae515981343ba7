import { existsSync, readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { ROOT } from "../../scripts/entry-points.js";
import { givenSource } from "../../src/cli/init/source.ts";
import { edgetick } from "../support/command.ts";
import { folderWith } from "../support/folders.ts";

const TARBALL = { "edgetick.tgz": "packed" };
const init = (cwd: string, ...args: string[]) => edgetick(cwd, "init", ...args, "--edgetick", "edgetick.tgz");

test("a project takes its folder's name, holds its tarball, and leaves other files alone", async () => {
  const cwd = folderWith({ ...TARBALL, "My Game!/notes.txt": "mine" });
  const { status, stdout } = await init(cwd, "My Game!", "--mode", "turns");
  expect(status).toBe(0);
  expect(stdout).toContain(`cd "My Game!"`);

  const read = (path: string) => readFileSync(join(cwd, "My Game!", path), "utf8");
  expect(JSON.parse(read("package.json"))).toMatchObject({
    name: "my-game",
    dependencies: { edgetick: "file:vendor/edgetick.tgz" },
  });
  expect(read("vendor/edgetick.tgz")).toBe("packed");
  expect(read("wrangler.toml")).toContain(`name = "my-game"`);
  expect(read("src/game.ts")).toContain(`mode: "turns"`);
  expect(read(".gitignore")).toContain("node_modules");
  expect(read("notes.txt")).toBe("mine");
});

test.each(["src/rules.ts", "src"])("with %s in the way, nothing is written", async (path) => {
  const cwd = folderWith({ ...TARBALL, [`game/${path}`]: "mine" });
  const before = readdirSync(cwd, { recursive: true });
  const { status, stderr } = await init(cwd, "game");
  expect(status).toBe(3);
  expect(stderr).toContain(`would overwrite ${join("game", path)}.`);
  expect(readdirSync(cwd, { recursive: true })).toEqual(before);
  expect(readFileSync(join(cwd, "game", path), "utf8")).toBe("mine");
});

test("a tarball that is not there is named, and no project is made", async () => {
  const cwd = folderWith({});
  expect(await init(cwd, "game")).toMatchObject({ status: 3, stderr: expect.stringContaining(`"edgetick.tgz"`) });
  expect(existsSync(join(cwd, "game"))).toBe(false);
});

test("a git repository may be given as a URL or a path, with or without a ref", () => {
  const repository = folderWith({ ".git/HEAD": "" });
  const url = pathToFileURL(repository).href;
  const specifiers = {
    [repository]: `git+${url}`,
    [`${url}#v1`]: `git+${url}#v1`,
    [`git+${url}`]: `git+${url}`,
    "https://example.com/edgetick.git": "git+https://example.com/edgetick.git",
    "https://example.com/edgetick.tgz": "https://example.com/edgetick.tgz",
  };
  for (const [given, specifier] of Object.entries(specifiers)) expect(givenSource(given)).toEqual({ specifier });
});

test("a template's layers add to the README, the instructions for agents and wrangler.toml", async () => {
  const cwd = folderWith(TARBALL);
  await init(cwd, "words", "--template", "backend");
  const read = (path: string) => readFileSync(join(cwd, "words", path), "utf8");
  expect(read("wrangler.toml")).toMatch(/^name = "words".*database_name = "words"/s);
  expect(read("README.md")).toMatch(/^# words.*d1 create words/s);
  expect(read("AGENTS.md")).toMatch(/llms\.txt.*## The backend/s);
});

test("every page of the docs that a template names is there", () => {
  const folder = join(ROOT, "templates");
  const named = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(".md"))
    .flatMap((path) => readFileSync(join(folder, path), "utf8").match(/docs\/[\w/-]+\.md/g) ?? []);
  expect(named).toContain("docs/physics.md");
  expect(named.filter((path) => !existsSync(join(ROOT, path)))).toEqual([]);
});
