// Serves a project that is built by Vite with Cloudflare's plugin, as `edgetick init` writes it.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { storageFolder } from "./launcher/dev-flags.js";
import { LOCAL_SECRET_NAME, consoleOn } from "./launcher/local-console.js";

const PLUGIN = "@cloudflare/vite-plugin";

/** Whether Vite builds this project's Worker. Otherwise wrangler does, as in a project from edgetick 0.1.0. */
export function isViteProject(root: string): boolean {
  try {
    const { dependencies, devDependencies } = JSON.parse(readFileSync(join(root, "package.json"), "utf8")) as Partial<
      Record<string, object>
    >;
    return PLUGIN in { ...dependencies, ...devDependencies };
  } catch {
    return false;
  }
}

export interface ViteLaunch {
  readonly args: string[];
  /** The project's vite.config.ts passes this variable's JSON to the plugin, which has no flags of its own. */
  readonly env: { readonly EDGETICK_VITE_OPTIONS: string };
  /** The line to print about the console, if the Worker has one. */
  readonly notice: string | undefined;
}

/** How to run `vite dev` on a port: on loopback unless `given` has `--host`, and with that port's own storage. */
export function viteLaunch(port: number, given: string[], hasConsole: boolean): ViteLaunch {
  // A bare `--host` means every address.
  const hosts = parseArgs({ args: given, options: { host: { type: "string", multiple: true } }, strict: false }).values
    .host;
  const local = hasConsole ? consoleOn(`http://localhost:${port}`, hosts?.map(String) ?? []) : undefined;
  const options = {
    // A free inspector port and storage of its own let a second server run beside the first.
    inspectorPort: 0,
    persistState: { path: storageFolder(port) },
    ...(local?.secret && { config: { vars: { [LOCAL_SECRET_NAME]: local.secret } } }),
  };
  // On a busy port Vite would take the next one. And it would clear the console's address from the screen.
  const flags = ["--port", String(port), "--strictPort", "--clearScreen", "false"];
  return {
    args: ["dev", ...flags, ...(hosts ? [] : ["--host", "127.0.0.1"]), ...given],
    env: { EDGETICK_VITE_OPTIONS: JSON.stringify(options) },
    notice: local?.notice,
  };
}
