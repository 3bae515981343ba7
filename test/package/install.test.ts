// Installs the package as an author would, outside the checkout. Everything is built in a copy of the tracked files.
import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdtempSync,
  readFileSync,
  readdirSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { ENTRY_POINTS, ROOT } from "../../scripts/entry-points.js";
import { TSC } from "../../scripts/tsc.js";
import { hasChromium, launchBrowser } from "../support/browser.ts";
import { runProgram } from "../support/command.ts";
import { writeFiles } from "../support/folders.ts";
import { CONSUMER_FILES, MATCH_OUTPUT } from "./consumer.ts";

// Only to catch a hang: with a cold cache, npm downloads every tool.
vi.setConfig({ testTimeout: 300_000, hookTimeout: 600_000 });

const home = mkdtempSync(join(tmpdir(), "edgetick-package-"));
const repository = join(home, "repository");
/** A generated project, installed from the tarball, and a bare one, installed from git. */
const projects = { tarball: join(home, "coins"), git: join(home, "from-git") };

/** Nothing of the checkout, which `npm test` puts on PATH and in npm's variables, may help the installed copy. */
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(VITEST|npm_config_local_prefix)/.test(name)),
  ),
  PATH: process.env.PATH!.replaceAll(join(ROOT, "node_modules"), home),
  npm_config_prefer_offline: "true",
  npm_config_audit: "false",
  NO_COLOR: "1",
};

async function sh(cwd: string, line: string, ...more: string[]) {
  const [program, ...args] = line.split(" ");
  const { status, stdout, stderr } = await runProgram(program!, [...args, ...more], { cwd, env });
  if (status !== 0) throw new Error(`${line} exited with ${status} in ${cwd}:\n${stdout}${stderr}`);
  return stdout;
}

async function commitCopy() {
  const paths = (await sh(ROOT, "git ls-files -z --cached --others --exclude-standard")).split("\0");
  for (const path of paths) if (path && existsSync(join(ROOT, path))) cpSync(join(ROOT, path), join(repository, path));
  await sh(repository, "git init --quiet");
  await sh(repository, "git add --all");
  await sh(repository, "git -c user.name=test -c user.email=test@example.com commit --quiet --no-gpg-sign -m Copy");
}

/** The repository's lock file pins what is installed, to versions that `npm ci` has already put in the cache. */
function install(project: string, ...specifiers: string[]) {
  cpSync(join(ROOT, "package-lock.json"), join(project, "package-lock.json"));
  return sh(project, "npm install", ...specifiers);
}

async function installFromTarball() {
  symlinkSync(join(ROOT, "node_modules"), join(repository, "node_modules"), "junction");
  // Run from a checkout, the command gives the project what `npm pack` makes of that checkout.
  await sh(repository, "node src/cli/main.ts init", projects.tarball);
  await install(projects.tarball);
}

function installFromGit() {
  writeFiles(projects.git, { "package.json": `{ "type": "module" }` });
  return install(projects.git, `git+${pathToFileURL(repository).href}`);
}

beforeAll(async () => {
  await commitCopy();
  await Promise.all([installFromTarball(), installFromGit()]);
});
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

test.concurrent.each(["realtime", "lockstep", "turns"])("a new %s project passes its checks", async (mode) => {
  await sh(projects.tarball, `node_modules/.bin/edgetick init ../${mode} --mode ${mode}`);
  const project = join(home, mode);
  symlinkSync(join(projects.tarball, "node_modules"), join(project, "node_modules"), "junction");
  await sh(project, "npm run typecheck");
  expect(await sh(project, "npm test")).toMatch(/Tests +\d passed/);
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
  await sh(projects.tarball, "node_modules/.bin/edgetick init ../on-d1");
  const project = join(home, "on-d1");
  symlinkSync(join(projects.tarball, "node_modules"), join(project, "node_modules"), "junction");
  writeFiles(project, WORKER_ON_D1);
  appendFileSync(join(project, "src/game.test.ts"), `import "./backend.ts";`);
  appendFileSync(join(project, "wrangler.toml"), `[[d1_databases]]\nbinding = "DB"\ndatabase_name = "coins"\n`);
  await sh(project, "npx edgetick exec wrangler types");
  expect(await sh(project, "npm run typecheck")).not.toContain("error");
});

test.concurrent("a new project is ready to deploy", async () => {
  expect(await sh(projects.tarball, "npm run deploy -- --dry-run")).toContain("Total Upload");
});

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

test.runIf(hasChromium)("`npm start` serves a game from workerd that plays, and reloads on an edit", async () => {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const server = spawn("npm", ["start", "--", "--port", String(port)], { cwd: projects.tarball, env });
  const closed = once(server, "close");
  let printed = "";
  server.stdout.on("data", (chunk) => (printed += chunk));
  server.stderr.resume();
  onTestFinished(async () => {
    server.kill();
    // Its pipes close only when wrangler and workerd have gone too.
    await closed;
  });
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const patiently = { timeout: 60_000, interval: 200 };
  await vi.waitFor(async () => expect((await fetch(`${url}/health`)).ok).toBe(true), patiently);

  const page = await browser.newPage();
  await page.goto(url);
  await expect.poll(() => page.textContent("#status"), patiently).toContain("Collect 15 coins");
  const report = await sh(projects.tarball, `node_modules/.bin/edgetick load ${url} --rules src/rules.ts --seconds 1`);
  expect(report).toMatch(/Joins +8 made, 0 failed/);

  const operator = await browser.newPage();
  await operator.goto(/The console is at (\S+)/.exec(printed)[1]);
  await operator.getByText(/^[1-9]\d* live$/).waitFor();
  expect((await fetch(`${url}/v1/admin/matches`)).status).toBe(401);

  const title = () => page.title().catch(() => "reloading");
  appendFileSync(join(projects.tarball, "index.html"), `<script>document.title = "new page";</script>`);
  await expect.poll(title, patiently).toBe("new page");
  appendFileSync(join(projects.tarball, "src/main.ts"), `document.title = "new script";`);
  await expect.poll(title, patiently).toBe("new script");
});
