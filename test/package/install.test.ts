// The installed package, and the projects that it writes. They share one file, because they share one installation.
import { hash } from "node:crypto";
import { appendFileSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { ENTRY_POINTS, ROOT } from "../../scripts/entry-points.js";
import { TSC } from "../../scripts/tsc.js";
import { writeFiles } from "../support/folders.ts";
import { CONSUMER_FILES, MATCH_OUTPUT } from "./consumer.ts";
import { home, installBoth, newProject, projects, repository, sh } from "./installation.ts";
import { testNewProjects } from "./new-projects.ts";
import { testReleasedSources } from "./released-sources.ts";

beforeAll(installBoth);
afterAll(() => rmSync(home, { recursive: true, force: true }));

test("the tarball passes publint", async () => {
  const vendor = join(projects.tarball, "vendor");
  const tarball = join(vendor, readdirSync(vendor)[0]!);
  expect(await sh(ROOT, "node_modules/.bin/publint --strict", tarball)).toContain("All good");
});

test("a page's bundle of the installed package leaves out the checks of a definition", async () => {
  writeFiles(projects.tarball, { "page.js": `export { defineGame } from "edgetick";` });
  const bundle = await sh(projects.tarball, "node_modules/.bin/esbuild page.js --bundle --format=esm");
  expect(bundle).toContain("function compileField");
  expect(bundle).not.toContain("function checkField");
});

test.each(["tarball", "git"] as const)(
  "from %s, the package carries no examples, tests, scripts or sources",
  (source) => {
    const folder = join(projects[source], "node_modules/edgetick");
    const besideDocs = readdirSync(folder).filter((name) => !["README.md", "node_modules"].includes(name));
    expect(besideDocs.sort()).toEqual(["LICENSE", "dist", "docs", "llms.txt", "package.json", "templates"]);
    const built = readdirSync(join(folder, "dist"), { recursive: true, encoding: "utf8" });
    expect(built.filter((path) => /^(examples|test|bench|scripts)|\.test\.|(?<!\.d)\.tsx?$/.test(path))).toEqual([]);
    const entryPoints = Object.values(ENTRY_POINTS).map((path) => path.slice(ROOT.length + 1).replace(/ts$/, "js"));
    expect(built).toEqual(expect.arrayContaining(entryPoints));
  },
);

test("git and the tarball install the same bytes, so each project needs testing on only one", () => {
  const [fromTarball, fromGit] = [projects.tarball, projects.git].map((project) => {
    const folder = join(project, "node_modules/edgetick");
    return readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => join(parentPath, name))
      .filter((path) => !path.startsWith(join(folder, "node_modules")))
      .map((path) => `${path.slice(folder.length)} ${hash("sha256", readFileSync(path))}`)
      .sort();
  });
  expect(fromTarball.length).toBeGreaterThan(100);
  expect(fromGit).toEqual(fromTarball);
});

test.concurrent.each(["tarball", "git"] as const)(
  "from %s, a match runs in JavaScript and in TypeScript, and the declarations pass the strictest check",
  async (source) => {
    const folder = join(projects[source], "consumer");
    writeFiles(folder, CONSUMER_FILES);
    expect(await sh(folder, "node match.js")).toBe(MATCH_OUTPUT);
    await sh(folder, "node", TSC);
    await sh(folder, "node", TSC, "-p", "tsconfig.worker.json");
    expect(await sh(folder, "node out/match.js")).toBe(MATCH_OUTPUT);
    expect(readFileSync(join(folder, "out/library.d.ts"), "utf8")).not.toMatch(/\bany\b|node_modules/);
  },
);

test.concurrent("an installed command points a new project at the source that it came from", async () => {
  await sh(projects.git, "node_modules/.bin/edgetick init ../next");
  const { dependencies } = JSON.parse(readFileSync(join(home, "next/package.json"), "utf8"));
  expect(dependencies.edgetick).toContain(`git+${pathToFileURL(repository).href}#`);
});

const WORKER_ON_D1 = {
  "src/backend.ts": `import { defineBackend } from "edgetick";
    import { rules } from "./rules.ts";
    export const backend = defineBackend(rules, {
      join: async (_entrant, { env }) => ({ refuse: await env.DB.prepare("SELECT 1").first<string>("why") }),
    });`,
  "src/worker.ts": `import { createAdmin } from "edgetick/admin";
    import { type Server, createServer } from "edgetick/server";
    import { backend } from "./backend.ts";
    import { rules } from "./rules.ts";
    const server = createServer({ games: [rules], backends: [backend], onResult: (_, { env }) => env.DB.exec("") });
    const plain = createServer({ games: [rules], admin: createAdmin(), onEvent: (_, { env }) => env.DB.exec("") });
    // @ts-expect-error There is no such binding.
    plain.app.get("/", (c) => c.json(c.env.KV));
    export const servers: Server[] = [server, plain];
    export default server.app;`,
};

test.concurrent("after `wrangler types`, a new project's hooks and routes know its bindings", async () => {
  const project = await newProject("on-d1", "realtime");
  writeFiles(project, WORKER_ON_D1);
  appendFileSync(join(project, "src/game.test.ts"), `import "./backend.ts";`);
  appendFileSync(join(project, "wrangler.toml"), `[[d1_databases]]\nbinding = "DB"\ndatabase_name = "coins"\n`);
  await sh(project, "npx edgetick exec wrangler types");
  expect(await sh(project, "npm run typecheck")).not.toContain("error");
});

describe("a new project", testNewProjects);
describe("what was written for the first release", testReleasedSources);
