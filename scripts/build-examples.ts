// Builds the example pages by convention, keeping each file's path under examples/:
//   NAME.html and NAME.css are copied;
//   a page's <script type="module" src="X.js"> is bundled from X.ts or X.tsx;
//   such a script's import("./Y.ts") loads Y.js, which is bundled on its own;
//   an import() of a package, such as the dev tools, loads a file in chunks/;
//   NAME.worker.ts is bundled to NAME.worker.js.
import { existsSync, mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { type BuildOptions, type Metafile, type Plugin, build } from "esbuild";
import { ROOT } from "./entry-points.js";

const EXAMPLES = join(ROOT, "examples");
const PUBLIC = join(EXAMPLES, "public");

/**
 * Builds the pages into `outputFolder`. The metafile's inputs are relative to the repository, and so is each output's
 * `entryPoint` ("examples/flag/main.ts"), which is the easiest way to find a bundle in it.
 */
export async function buildExamples(outputFolder: string, sourceFolder: string = EXAMPLES): Promise<Metafile> {
  const { files, metafile } = await bundle(resolve(outputFolder), sourceFolder);
  writeChanged(files);
  return metafile;
}

type Files = Map<string, Uint8Array>;

async function bundle(outputFolder: string, sourceFolder: string): Promise<{ files: Files; metafile: Metafile }> {
  const sources = filesUnder(sourceFolder);
  const scripts = sources.filter((path) => path.endsWith(".html")).flatMap((page) => scriptsOf(page, sourceFolder));
  const workers = sources.filter((path) => path.endsWith(".worker.ts"));
  const entries = new Set([...scripts, ...scripts.flatMap(dynamicImportsOf), ...workers]);
  const options = {
    absWorkingDir: ROOT,
    outbase: sourceFolder,
    outdir: outputFolder,
    tsconfig: join(EXAMPLES, "tsconfig.json"),
    bundle: true,
    format: "esm",
    splitting: true,
    chunkNames: "chunks/[name]-[hash]",
    target: "es2022",
    minify: true,
    sourcemap: true,
    metafile: true,
    write: false,
    plugins: [leavingDynamicImportsOf(scripts)],
  } satisfies BuildOptions;
  // Each is built alone, so that its chunks hold nothing that only another page uses.
  const builds = await Promise.all([...entries].map((entry) => build({ ...options, entryPoints: [entry] })));
  const files: Files = new Map(builds.flatMap(({ outputFiles }) => outputFiles.map((one) => [one.path, one.contents])));
  const metafile: Metafile = {
    inputs: Object.assign({}, ...builds.map((one) => one.metafile.inputs)),
    outputs: Object.assign({}, ...builds.map((one) => one.metafile.outputs)),
  };
  for (const path of sources.filter((source) => /\.(html|css)$/.test(source))) {
    files.set(join(outputFolder, relative(sourceFolder, path)), readFileSync(path));
  }
  return { files, metafile };
}

function filesUnder(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (path === PUBLIC || entry.name === "node_modules") return [];
    return entry.isDirectory() ? filesUnder(path) : [path];
  });
}

function scriptsOf(page: string, sourceFolder: string): string[] {
  const tags = readFileSync(page, "utf8").match(/<script\b[^>]*\btype="module"[^>]*>/g) ?? [];
  return tags.flatMap((tag) => {
    const name = /\ssrc="([^":]+)\.js"/.exec(tag)?.[1];
    if (!name) return [];
    const stem = join(name.startsWith("/") ? sourceFolder : dirname(page), name);
    const source = [`${stem}.ts`, `${stem}.tsx`].find((path) => existsSync(path));
    if (!source)
      throw new Error(`${relative(ROOT, page)} loads ${name}.js, but there is no ${name}.ts or ${name}.tsx.`);
    return [source];
  });
}

function dynamicImportsOf(script: string): string[] {
  const found = readFileSync(script, "utf8").matchAll(/\bimport\("(\.[^"]+\.tsx?)"\)/g);
  return [...found].map(([, path]) => join(dirname(script), path!));
}

/** esbuild's own splitting would have a page load all that it could reach through "edgetick" and the other script uses. */
function leavingDynamicImportsOf(scripts: readonly string[]): Plugin {
  return {
    name: "dynamic-imports",
    setup: (bundler) =>
      bundler.onResolve({ filter: /^\..*\.tsx?$/ }, ({ kind, importer, path }) =>
        kind === "dynamic-import" && scripts.includes(importer)
          ? { path: path.replace(/\.tsx?$/, ".js"), external: true }
          : undefined,
      ),
  };
}

/** `wrangler dev` watches examples/, which holds the output: rewriting an unchanged file would rebuild for ever. */
function writeChanged(files: Files): void {
  for (const [path, contents] of files) {
    if (existsSync(path) && readFileSync(path).equals(contents)) continue;
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, contents);
  }
}

if (import.meta.main) {
  mkdirSync(PUBLIC, { recursive: true });
  const { files } = await bundle(PUBLIC, EXAMPLES);
  // A page that was deleted must not be deployed.
  for (const path of filesUnder(PUBLIC)) if (!files.has(path)) rmSync(path, { force: true });
  writeChanged(files);
}
