// Builds a project with the tool that builds it for Cloudflare, and lays the result out for workerd.
import { cpSync, existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, extname, join, parse, resolve } from "node:path";
import { build } from "esbuild";
import { fail } from "../../core/errors.ts";
import { findTool } from "../tools.ts";
import { isViteProject } from "../vite-project.ts";
import { runQuietly } from "./children.ts";
import { type Settings, readSettings } from "./settings.ts";

/** The kinds of module that workerd loads. Vite's output also has a copy of .dev.vars. */
const MODULE_FILE = /\.(m?js|wasm|txt|html|sql|bin)$/;
export const ENTRY_FILE = "edgetick-gateway.js";

export interface Project {
  readonly root: string;
  /** The wrangler configuration, to which the paths in `settings` are relative. */
  readonly configPath: string;
  readonly settings: Settings;
  readonly envName: string | undefined;
}

interface Built {
  /** With Vite, its configuration is the one that the build wrote. */
  readonly project: Project;
  /** The Worker's main module, in `folder`. */
  readonly main: string;
}

async function runTool(
  project: Project,
  tool: "vite" | "wrangler",
  args: string[],
  signal: AbortSignal,
): Promise<void> {
  const env = { ...process.env, CLOUDFLARE_ENV: project.envName };
  const options = { cwd: project.root, env, signal };
  const { isOk, output } = await runQuietly(process.execPath, [findTool(project.root, tool), ...args], options);
  if (isOk) return;
  console.error(output);
  fail("bad_build", `${tool} could not build the project. Its output is above.`);
}

async function buildWithVite(project: Project, folder: string, signal: AbortSignal): Promise<Built> {
  await runTool(project, "vite", ["build"], signal);
  // The plugin leaves this file to tell `wrangler deploy` where its output is.
  const pointer = join(project.root, ".wrangler/deploy/config.json");
  if (!existsSync(pointer))
    fail("bad_build", "Vite built no Worker. Add cloudflare() to the plugins in vite.config.ts.");
  const { configPath: written } = JSON.parse(readFileSync(pointer, "utf8")) as { configPath: string };
  const configPath = resolve(dirname(pointer), written);
  const settings = readSettings(configPath);
  const filter = (path: string): boolean => MODULE_FILE.test(path) || statSync(path).isDirectory();
  cpSync(dirname(configPath), folder, { recursive: true, filter });
  return { project: { ...project, configPath, settings }, main: settings.main! };
}

async function buildWithWrangler(project: Project, folder: string, signal: AbortSignal): Promise<Built> {
  const args = ["deploy", "--dry-run", "--config", project.configPath, "--outdir", folder];
  await runTool(project, "wrangler", args, signal);
  const { name, base } = parse(project.settings.main!);
  // With `no_bundle`, the file keeps its extension.
  return { project, main: existsSync(join(folder, `${name}.js`)) ? `${name}.js` : base };
}

/** Writes the module that workerd starts with: the project's own exports, behind the gateway. */
async function writeEntry(folder: string, main: string, proxies: readonly string[]): Promise<void> {
  const worker = `./${main}`;
  const contents = `
    import { behindGateway } from "./gateway/gateway${extname(import.meta.filename)}";
    import worker from ${JSON.stringify(worker)};
    export * from ${JSON.stringify(worker)};
    export default behindGateway(worker, ${JSON.stringify(proxies)});`;
  const stdin = { contents, resolveDir: import.meta.dirname };
  const { outputFiles } = await build({ stdin, bundle: true, format: "esm", external: [worker], write: false });
  writeFileSync(join(folder, ENTRY_FILE), outputFiles[0]!.contents);
}

/** Puts the Worker's modules in `folder`, and returns the project as it was built. */
export async function buildWorker(
  project: Project,
  folder: string,
  proxies: readonly string[],
  signal: AbortSignal,
): Promise<Project> {
  const built = await (isViteProject(project.root) ? buildWithVite : buildWithWrangler)(project, folder, signal);
  await writeEntry(folder, built.main, proxies);
  return built.project;
}
