// `edgetick serve`: builds a project, and runs it on plain workerd from a data folder.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { dirname, join, resolve } from "node:path";
import { fail, messageOf } from "../../core/errors.ts";
import { checkWorker } from "../check-worker.ts";
import { EXIT } from "../exit-codes.ts";
import { printable } from "../output.ts";
import { nodeFor, projectRoot } from "../tools.ts";
import { findConfig } from "../worker-config.ts";
import { ENTRY_FILE, type Project, buildWorker } from "./build.ts";
import { openDataFolder } from "./data-folder.ts";
import { DEFAULT_DATA_FOLDER, type ServeOptions } from "./options.ts";
import { checkBindings, readSettings, variablesOf, workerdConfigOf } from "./settings.ts";
import { copyStaticFiles, isInside } from "./static-files.ts";
import { RELAUNCHED, stopSignal } from "./stop-signal.ts";
import { findWorkerd, keepRunning } from "./workerd.ts";

const MAX_NAMES_SHOWN = 10;

function readProject(root: string, envName: string | undefined): Project {
  const configPath = findConfig(root, []) ?? fail("no_project", `${root} has no wrangler.toml or wrangler.jsonc.`);
  const settings = readSettings(configPath, envName);
  if (typeof settings.main !== "string") fail("misconfigured", `${configPath} has no "main", so there is no Worker.`);
  for (const { binding, migrations_dir: folder } of settings.d1_databases ?? []) {
    if (folder !== undefined && !existsSync(resolve(dirname(configPath), folder)))
      fail("misconfigured", `The migrations_dir of ${binding} is ${folder}, which does not exist.`);
  }
  return { root, configPath, settings, envName };
}

function staticFolderOf({ configPath, settings }: Project): string | undefined {
  const directory = settings.assets?.directory;
  return directory === undefined ? undefined : resolve(dirname(configPath), directory);
}

/** Throws if the project needs what is not here, or would publish a private path. */
function checkProject(project: Project, privatePaths: readonly string[]): void {
  checkBindings(project.settings);
  // A build copies public/ to the static files, and empties dist/.
  const unsafe = [staticFolderOf(project) ?? [], join(project.root, "public"), join(project.root, "dist")].flat();
  for (const path of privatePaths) {
    const folder = unsafe.find((one) => isInside(one, path));
    if (folder) fail("bad_folder", `${path} is inside ${folder}, whose files are public. Put it somewhere else.`);
  }
}

/** The address for workerd. Listening once here resolves a name, and finds a busy port before any migration runs. */
async function checkAddress({ host, port }: ServeOptions): Promise<string> {
  const probe = createServer((socket) => socket.destroy()).listen(port, host.replace(/^\[(.*)\]$/, "$1"));
  await once(probe, "listening").catch((error: unknown) =>
    fail("cannot_start", `Cannot listen on ${host}, port ${port}. Change --host or --port.\n${messageOf(error)}`),
  );
  const { address, family } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return `${family === "IPv6" ? `[${address}]` : address}:${port}`;
}

/** Returns workerd's `assets` setting. */
function publishStaticFiles(project: Project, directory: string): object | undefined {
  const source = staticFolderOf(project);
  if (source === undefined) return undefined;
  if (!existsSync(source)) fail("misconfigured", `The assets' directory, ${source}, does not exist.`);
  const leftOut = copyStaticFiles(source, directory);
  const names = printable(leftOut.slice(0, MAX_NAMES_SHOWN).join(", "));
  if (leftOut.length > 0) console.error(`Hidden files and links that lead elsewhere are not served: ${names}`);
  return { ...project.settings.assets, directory };
}

async function serveProject(root: string, options: ServeOptions, signal: AbortSignal): Promise<void> {
  const source = readProject(root, options.env ?? (process.env.CLOUDFLARE_ENV || undefined));
  const dataPath = resolve(options.data ?? join(root, DEFAULT_DATA_FOLDER));
  const privatePaths = [dataPath, ...(options.secrets === undefined ? [] : [resolve(options.secrets)])];
  // These are checked again after the build, since Vite's configuration may add to the settings.
  checkProject(source, privatePaths);
  variablesOf(source.settings, options);
  await checkWorker(root);
  const workerd = findWorkerd(root);

  const data = await openDataFolder(dataPath);
  try {
    const address = await checkAddress(options);
    console.log("Building the project.");
    const project = await buildWorker(source, join(data.build, "worker"), options.trustProxy ?? [], signal);
    checkProject(project, privatePaths);
    const config = {
      ...workerdConfigOf(project.settings),
      main: `worker/${ENTRY_FILE}`,
      vars: variablesOf(project.settings, options),
      assets: publishStaticFiles(project, join(data.build, "static")),
    };
    // It imports what Node 20 lacks.
    const { migrate } = await import("./migrations.ts");
    await migrate(workerd, project, data, signal);
    const launch = { workerd, config, configPath: join(data.build, "wrangler.json"), state: data.state, address };
    await keepRunning(launch, signal, () => console.log(`Serving http://${address}, with data in ${dataPath}`));
  } finally {
    data.unlock();
  }
}

/** Runs this same command under a newer Node. */
async function relaunch(node: string, signal: AbortSignal): Promise<number> {
  const child = spawn(node, process.argv.slice(1), { stdio: "inherit", env: { ...process.env, [RELAUNCHED]: "1" } });
  signal.addEventListener("abort", () => child.kill("SIGTERM"));
  const [status] = (await once(child, "close")) as [number | null];
  return status ?? EXIT.unexpected.code;
}

/** Resolves to the exit status, once the server has been told to stop. */
export async function serve(options: ServeOptions): Promise<number> {
  const root = projectRoot();
  const node = await nodeFor(root);
  const signal = stopSignal();
  if (node !== process.execPath) return relaunch(node, signal);
  await serveProject(root, options, signal).catch((error: unknown) => {
    if (!signal.aborted) throw error;
  });
  console.log("Stopped.");
  return EXIT.ok.code;
}
