// The same imports of edgetick/rapier, from the packed package, under each bundler and on each platform.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, readdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { build } from "esbuild";
import { build as viteBuild } from "vite";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { createTestHarness } from "wrangler";
import { ROOT } from "../../scripts/entry-points.js";
import { OFFLINE_ENV } from "../../src/cli/launcher/offline.js";
import { hasChromium, launchBrowser } from "../support/browser.ts";
import { buildPackage } from "../support/built-package.ts";
import { runProgram } from "../support/command.ts";
import { folderWith, writeFiles } from "../support/folders.ts";
import { freePort } from "../worker/workerd.ts";
import { PROJECT_FILES } from "./rapier-project.ts";

const built = await buildPackage();
const project = mkdtempSync(join(tmpdir(), "edgetick-rapier-"));
const VITE = join(ROOT, "node_modules/vite/bin/vite.js");
const PATIENTLY = { timeout: 150_000, interval: 200 };
Object.assign(process.env, OFFLINE_ENV);
// Vitest's own NODE_ENV would change what Vite builds.
const options = { cwd: project, env: { ...process.env, NODE_ENV: undefined } };
let inNode;

async function run(program, ...args) {
  const { status, stdout, stderr } = await runProgram(program, args, options);
  expect(status, stdout + stderr).toBe(0);
  return stdout;
}

/** The package and Rapier are real folders, because a bundler treats a linked package as the author's own code. */
async function install() {
  const modules = join(project, "node_modules");
  mkdirSync(modules);
  await run("npm", "pkg", "delete", "scripts", "--prefix", built);
  const tarball = (await run("npm", "pack", "--silent", built)).trim();
  await run(join(ROOT, "node_modules/.bin/publint"), "--strict", tarball);
  await run("tar", "-xzf", tarball);
  renameSync(join(project, "package"), join(modules, "edgetick"));
  for (const name of readdirSync(join(ROOT, "node_modules")).filter((one) => !one.startsWith("."))) {
    const [from, to] = [join(ROOT, "node_modules", name), join(modules, name)];
    if (name === "@dimforge") cpSync(from, to, { recursive: true });
    else symlinkSync(from, to, "junction");
  }
}

beforeAll(async () => {
  writeFiles(project, PROJECT_FILES);
  await install();
  inNode = await run(process.execPath, "node.js");
});
afterAll(() => rmSync(project, { recursive: true, force: true }));

test("in Node, the package with its shortened names plays as the sources do", async () => {
  const sources = folderWith({ "probe.ts": PROJECT_FILES["probe.ts"], "games.ts": PROJECT_FILES["games.ts"] });
  const { probe } = await import(join(sources, "probe.ts"));
  expect(inNode).toBe(await probe());
  for (const { logs, world } of JSON.parse(inNode))
    expect([logs, Math.min(...Object.values(world.counts)) > 0]).toEqual([[], true]);
});

test("the packed command verifies a replay", async () => {
  const record = `import { writeFileSync } from "node:fs";
    import { simulate } from "edgetick/testing";
    import { rules } from "./rules.ts";
    const sim = simulate(rules);
    await sim.join();
    await sim.run(1500);
    writeFileSync("kick.replay", sim.replay());`;
  await run(process.execPath, "--input-type=module", "--eval", record);
  const command = ["node_modules/edgetick/dist/src/cli/main.js", "replay", "verify", "--rules", "rules.ts"];
  expect(await run(process.execPath, ...command, "kick.replay")).toMatch(/^OK: all \d\d ticks agree/);
});

test("without Rapier, `vite build` of a page or a Worker fails, and says what to install", async () => {
  const { peerDependencies } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  const root = folderWith({
    "2d.js": `export * from "edgetick/rapier/2d";`,
    "3d.js": `export * from "edgetick/rapier/3d";`,
  });
  for (const path of ["package.json", "dist/src/core", "dist/src/rapier"])
    cpSync(join(project, "node_modules/edgetick", path), join(root, "node_modules/edgetick", path), {
      recursive: true,
    });
  for (const space of ["2d", "3d"]) {
    const name = `@dimforge/rapier${space}-deterministic`;
    for (const condition of ["production", "workerd"]) {
      const settings = { write: false, rolldownOptions: { input: join(root, `${space}.js`) } };
      const building = viteBuild({ root, logLevel: "silent", resolve: { conditions: [condition] }, build: settings });
      const printed = await building.then(
        () => "It built.",
        ({ message }) => stripVTControlCharacters(message),
      );
      expect(printed).toContain(`npm install --save-exact ${name}@${peerDependencies[name]}`);
    }
  }
});

describe.runIf(hasChromium)("workerd, a page and a Web Worker play as Node does", () => {
  let browser;
  beforeAll(async () => void (browser = await launchBrowser()));
  afterAll(() => browser.close());

  async function expectPlays(url) {
    const page = await browser.newPage();
    onTestFinished(() => page.close());
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    await page.goto(url, { timeout: PATIENTLY.timeout });
    const outcome = await vi.waitUntil(() => errors[0] ?? page.evaluate("globalThis.outcome"), PATIENTLY);
    expect(outcome).toEqual({ workerd: inNode, page: inNode, webWorker: inNode, jumped: true });
  }

  async function serveWithVite(command) {
    const port = await freePort();
    const address = ["--host", "127.0.0.1", "--port", String(port)];
    const vite = spawn(process.execPath, [VITE, command, ...address], {
      ...options,
      stdio: ["pipe", "pipe", "inherit"],
    });
    const closed = once(vite, "close");
    onTestFinished(async () => {
      vite.kill();
      await closed;
    });
    let printed = "";
    vite.stdout.on("data", (text) => (printed += text));
    await vi.waitUntil(() => vite.exitCode !== null || printed.includes(String(port)), PATIENTLY);
    return `http://127.0.0.1:${port}`;
  }

  test("under wrangler and esbuild", async () => {
    const entryPoints = ["main.js", "thread.js"];
    await build({ absWorkingDir: project, entryPoints, outdir: "bundled", bundle: true, format: "esm", minify: true });
    cpSync(join(project, "index.html"), join(project, "bundled/index.html"));
    const harness = createTestHarness({ root: project, workers: [{ configPath: "wrangler.esbuild.json" }] });
    onTestFinished(() => harness.close());
    await expectPlays(String((await harness.listen()).url));
  });

  test("under vite dev", async () => {
    await expectPlays(await serveWithVite("dev"));
  });

  test("after vite build", async () => {
    await run(process.execPath, VITE, "build");
    await expectPlays(await serveWithVite("preview"));
  });
});
