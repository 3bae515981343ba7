// workerd meets a missing class with "Class extends value undefined", and a dry run does not meet it at all.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { fail } from "../core/errors.ts";

const CLASSES = ["Match", "Lobby", "Ledger"];

async function exportsOf(main: string): Promise<string[] | undefined> {
  const settings = { bundle: true, packages: "external", format: "esm", write: false, logLevel: "silent" } as const;
  // A file that does not build is wrangler's to report.
  const built = await build({ ...settings, entryPoints: [main], metafile: true }).catch(() => undefined);
  return built && Object.values(built.metafile.outputs)[0]?.exports;
}

/** Throws `"misconfigured"` unless the project's Worker exports and declares edgetick's three classes. */
export async function checkWorker(root: string): Promise<void> {
  const path = join(root, "wrangler.toml");
  const config = existsSync(path) ? readFileSync(path, "utf8") : "";
  const main = /^main\s*=\s*["'](.+?)["']/m.exec(config)?.[1];
  const exported = main && (await exportsOf(join(root, main)));
  if (!exported) return;
  for (const name of CLASSES) {
    if (!exported.includes(name)) {
      fail("misconfigured", `${main} does not export ${name}. Add: export const { ${CLASSES.join(", ")} } = server;`);
    }
    if (!new RegExp(`^[^#\\n]*\\b${name}\\b`, "m").test(config)) {
      const block = `[exports.${name}]\ntype = "durable-object"\nstorage = "sqlite"`;
      fail("misconfigured", `wrangler.toml does not declare ${name}. Add:\n${block}`);
    }
  }
}
