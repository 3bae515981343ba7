// Checks a Worker's three classes before wrangler runs. For a missing class, workerd says only "Class extends value
// undefined", and a dry run says nothing.
import { dirname, relative, resolve } from "node:path";
import { type Metafile, build } from "esbuild";
import { fail } from "../core/errors.ts";
import { type WorkerConfig, declarationOf, readWorkerConfig } from "./worker-config.ts";

const CLASSES = ["Match", "Lobby", "Ledger"];

async function outputOf(config: WorkerConfig): Promise<Metafile["outputs"][string] | undefined> {
  const main = resolve(dirname(config.path), config.main);
  const settings = { bundle: true, packages: "external", format: "esm", write: false, logLevel: "silent" } as const;
  // If the file does not build, skip the check: wrangler will report the error.
  const built = await build({ ...settings, entryPoints: [main], metafile: true }).catch(() => undefined);
  return built && Object.values(built.metafile.outputs)[0];
}

/** Throws `"misconfigured"` unless the Worker that wrangler would run from `folder` exports and declares the classes. */
export async function checkWorker(folder: string, wranglerArgs: string[] = []): Promise<void> {
  const config = readWorkerConfig(folder, wranglerArgs);
  const exported = config && (await outputOf(config))?.exports;
  if (!exported) return;
  for (const name of CLASSES) {
    if (!exported.includes(name)) {
      fail(
        "misconfigured",
        `${config.main} does not export ${name}. Add: export const { ${CLASSES.join(", ")} } = server;`,
      );
    }
    if (!config.classes.includes(name)) {
      fail(
        "misconfigured",
        `${relative(folder, config.path)} does not declare ${name}. Add:\n${declarationOf(name, config)}`,
      );
    }
  }
}

/** Whether that Worker imports the operator's console. */
export async function hasConsole(folder: string, wranglerArgs: string[]): Promise<boolean> {
  const config = readWorkerConfig(folder, wranglerArgs);
  return (config && (await outputOf(config)))?.imports.some(({ path }) => path === "edgetick/admin") ?? false;
}
