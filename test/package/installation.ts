// Installs the package as an author would, outside the checkout. Everything is built in a copy of the tracked files.
import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  cpSync,
  existsSync,
  linkSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  readdirSync,
  readlinkSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, vi } from "vitest";
import { ROOT } from "../../scripts/entry-points.js";
import { runProgram } from "../support/command.ts";
import { writeFiles } from "../support/folders.ts";

export const PATIENTLY = { timeout: 90_000, interval: 100 };

export const home = mkdtempSync(join(tmpdir(), "edgetick-package-"));
export const repository = join(home, "repository");
/** The template with the most packages, installed from the tarball, and a bare project, installed from git. */
export const projects = { tarball: join(home, "from-tarball"), git: join(home, "from-git") };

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

export async function sh(cwd: string, line: string, ...more: string[]) {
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
  await sh(repository, "node src/cli/main.ts init --template physics", projects.tarball);
  await install(projects.tarball);
}

function installFromGit() {
  writeFiles(projects.git, { "package.json": `{ "type": "module" }` });
  return install(projects.git, `git+${pathToFileURL(repository).href}`);
}

export async function installBoth() {
  await commitCopy();
  await Promise.all([installFromTarball(), installFromGit()]);
}

/** Hard links cost no time. With a symbolic link to the folder, projects would share Vite's cache. */
function linkTree(from: string, to: string) {
  mkdirSync(to);
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    if (entry.isDirectory()) linkTree(source, target);
    else if (entry.isSymbolicLink()) symlinkSync(readlinkSync(source), target);
    else linkSync(source, target);
  }
}

/** Gives a project the packages that were installed from the tarball. */
export function withPackages(project: string) {
  linkTree(join(projects.tarball, "node_modules"), join(project, "node_modules"));
  return project;
}

export async function newProject(name: string, template: string) {
  await sh(projects.tarball, `node_modules/.bin/edgetick init ../${name} --template ${template}`);
  return withPackages(join(home, name));
}

export function edit(project: string, path: string, from: string, to: string) {
  const text = readFileSync(join(project, path), "utf8");
  expect(text).toContain(from);
  writeFileSync(join(project, path), text.replace(from, to));
}

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

/** Runs `npm start` until the test ends. */
export async function start(project: string) {
  const port = await freePort();
  const server = spawn("npm", ["start", "--", "--port", String(port)], { cwd: project, env });
  const closed = once(server, "close");
  const running = { port, url: `http://127.0.0.1:${port}`, printed: "" };
  for (const stream of [server.stdout, server.stderr]) stream.on("data", (chunk) => (running.printed += chunk));
  onTestFinished(async () => {
    server.kill();
    // Its pipes close only when workerd has gone too.
    await closed;
  });
  const isUp = () =>
    fetch(`${running.url}/health`).then(
      ({ ok }) => ok,
      () => false,
    );
  await vi.waitFor(async () => expect(await isUp(), running.printed).toBe(true), { ...PATIENTLY, timeout: 240_000 });
  return running;
}
