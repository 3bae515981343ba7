// Loads an author's module as wrangler would build it, so any import style and any TypeScript works, on any Node.
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { extname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { type Plugin, build } from "esbuild";
import { fail, messageOf } from "../core/errors.ts";
import type { Rules } from "../core/game/rules.ts";

/** The URL of "edgetick", "edgetick/rapier" or one of its spaces, in this copy of the package. */
function ownEntryPoint(name: string): string {
  const path = name.replace(/^edgetick/, "..");
  return new URL(`${path}${/\dd$/.test(path) ? "" : "/index"}${extname(import.meta.url)}`, import.meta.url).href;
}

/**
 * Makes the module import this copy of edgetick.
 * A second copy's fields and errors would fail our `instanceof` checks.
 */
const shareEdgetick: Plugin = {
  name: "edgetick",
  setup(bundler) {
    bundler.onResolve({ filter: /^edgetick(\/rapier(\/[23]d)?)?$/ }, ({ path }) => ({
      path: ownEntryPoint(path),
      external: true,
    }));
    bundler.onResolve({ filter: /^(edgetick\/server$|cloudflare:)/ }, ({ path }) => ({
      errors: [{ text: `${path} runs only in a Worker. Name the module that calls defineRules.` }],
    }));
  },
};

async function importModule(path: string): Promise<Record<string, unknown>> {
  const folder = mkdtempSync(join(tmpdir(), "edgetick-rules-"));
  const outfile = join(folder, "rules.mjs");
  try {
    await build({
      entryPoints: [resolve(path)],
      outfile,
      bundle: true,
      format: "esm",
      platform: "node",
      logLevel: "silent",
      plugins: [shareEdgetick],
    });
    return (await import(pathToFileURL(outfile).href)) as Record<string, unknown>;
  } catch (error) {
    return fail("bad_module", `Could not load ${path}: ${messageOf(error)}`);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function isRules(value: unknown): value is Rules {
  const { game, hooks } = (value ?? {}) as Partial<Rules>;
  return game?.layout !== undefined && hooks !== undefined;
}

/** Every result of `defineRules` that the module exports, under any name, alone or in a list. */
export async function importRules(path: string): Promise<Rules[]> {
  if (!existsSync(path))
    fail("bad_module", `There is no ${path}. --rules takes a module's path, such as src/rules.ts.`);
  const exported = Object.values(await importModule(path));
  const found = [...new Set(exported.flat().filter(isRules))];
  if (found.length === 0) fail("bad_module", `${path} exports no rules. Export what defineRules returns.`);
  return found;
}
