import { MANIFEST } from "../package.ts";

const TOOLS = ["@cloudflare/workers-types", "esbuild", "typescript", "vitest", "wrangler"];

/** A new project's package.json. Its tools have the versions that edgetick itself is tested with. */
export function manifestOf(name: string, edgetick: string): object {
  const versions = { ...MANIFEST.dependencies, ...MANIFEST.devDependencies };
  return {
    name,
    private: true,
    type: "module",
    scripts: {
      start: "edgetick dev",
      test: "edgetick exec vitest run",
      typecheck: "tsc && tsc -p tsconfig.worker.json",
      build: "esbuild src/main.ts --bundle --format=esm --minify --sourcemap --log-level=warning --outdir=public",
      deploy: "edgetick exec wrangler deploy",
    },
    dependencies: { edgetick },
    devDependencies: Object.fromEntries(TOOLS.map((tool) => [tool, versions[tool]])),
    // npm asks for a decision on each install script. A git dependency's script is what builds it.
    allowScripts: { esbuild: true, workerd: true, ...(!/^(file:|\^)/.test(edgetick) && { [edgetick]: true }) },
  };
}
