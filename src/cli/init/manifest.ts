import { MANIFEST } from "../package.ts";
import { GIT_URL } from "./source.ts";
import type { Template } from "./templates.ts";

const TOOLS = [
  "@cloudflare/vite-plugin",
  "@cloudflare/workers-types",
  "@types/node",
  "typescript",
  "vite",
  "vitest",
  "wrangler",
];

/** A new project's package.json. Its tools have the versions that edgetick itself is tested with. */
export function manifestOf(name: string, edgetick: string, { packages = [], scripts }: Template): object {
  const versions = { ...MANIFEST.dependencies, ...MANIFEST.devDependencies };
  const pinned = (names: readonly string[]): object => Object.fromEntries(names.map((each) => [each, versions[each]]));
  return {
    name,
    private: true,
    type: "module",
    scripts: {
      start: "edgetick dev",
      test: "edgetick exec vitest run",
      typecheck: "tsc && tsc -p tsconfig.worker.json",
      build: "edgetick exec vite build",
      deploy: "edgetick exec vite build && edgetick exec wrangler deploy",
      ...scripts,
    },
    dependencies: { ...pinned(packages), edgetick },
    devDependencies: pinned(TOOLS),
    // npm runs only the install scripts that are allowed here. edgetick needs its own only to build a git checkout.
    allowScripts: { esbuild: true, workerd: true, ...(GIT_URL.test(edgetick) && { [edgetick]: true }) },
  };
}
