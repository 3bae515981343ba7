// Bundles Rapier's JavaScript as a function that makes a fresh copy of it. As published, it cannot be imported in Node,
// it imports its .wasm in a way that esbuild and workerd do not support, and it is tied to one WebAssembly instance.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { ROOT } from "../entry-points.js";

function glueOf(dimensions: number): string {
  const folder = join(ROOT, `node_modules/@dimforge/rapier${dimensions}d-deterministic`);
  const { name, version, collaborators } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const contents = `
    export * as api from "./exports.js";
    export * as imports from "./rapier_wasm${dimensions}d_bg.js";`;
  const { outputFiles } = buildSync({
    stdin: { contents, resolveDir: folder },
    bundle: true,
    format: "iife",
    globalName: "glue",
    target: "es2022",
    minify: true,
    write: false,
    external: ["*.wasm"],
  });
  return [
    `/*! ${name} ${version}, by ${collaborators[0].replace(/ <.*/, "")}. Apache-2.0: see LICENSE in that package. */`,
    "// Written by `npm run api`, which bundles that package's JavaScript and wraps it in a function.",
    `export const version = "${version}";`,
    // The bundle asks for the .wasm with `require`. It gets nothing, and the loader sets the instance afterwards.
    `export function makeGlue(FinalizationRegistry) {\nconst require = () => ({});\n${outputFiles[0]!.text}return glue;\n}\n`,
  ].join("\n");
}

/** The source of each generated module, by its path. */
export function rapierModules(): [path: string, source: string][] {
  return [2, 3].map((count) => [join(ROOT, `src/rapier/builds/generated/glue-${count}d.js`), glueOf(count)]);
}
