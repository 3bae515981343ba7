// The build shortens internal property names. Nothing outside the package may be able to tell.
import { globSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { build, transformSync } from "esbuild";
import { expect, test } from "vitest";
import { ROOT } from "../../scripts/entry-points.js";
import { SHORT_NAMES } from "../../scripts/internal-names.js";
import { SCENARIOS, playScenario } from "../release/scenario.ts";
import { buildPackage } from "../support/built-package.ts";
import { readShapes } from "./object-shapes.ts";

const built = await buildPackage();
const NAME = `(?:${Object.keys(SHORT_NAMES).join("|")})`;

/** Each match in these files, as "path: match". */
function find(folder: string, glob: string, pattern: string, prepare = (text: string) => text): string[] {
  const paths = globSync(glob, { cwd: folder });
  expect(paths).not.toEqual([]);
  return paths.flatMap((path) => {
    const matches = prepare(readFileSync(join(folder, path), "utf8")).match(new RegExp(pattern, "gm")) ?? [];
    return matches.map((match) => `${path}: ${match.trim()}`);
  });
}

test("two names that can meet on one object have different short forms", () => {
  const { shapes, loose } = readShapes();
  const shortOf = (name: string): string => (Object.hasOwn(SHORT_NAMES, name) ? SHORT_NAMES[name] : name);
  const clashes = (name: string, others: readonly string[]): string[] =>
    others.filter((other) => other !== name && shortOf(other) === shortOf(name)).map((other) => `${name} and ${other}`);
  expect(shapes.find(({ names }) => names.includes("beginCommand") && names.includes("handOut")).names).toContain(
    "isShared",
  );
  const advice = "Give one of them another short form in scripts/internal-names.js, or take it off the list";
  const onOneShape = shapes.flatMap(({ path, names }) =>
    names.flatMap((name) => clashes(name, names)).map((clash) => `${path}: ${clash}`),
  );
  expect(onOneShape, advice).toEqual([]);
  const everyName = [...new Set(shapes.flatMap(({ names }) => names))];
  const looseListed = Object.keys(SHORT_NAMES).filter((name) => loose.has(name));
  expect(
    looseListed.flatMap((name) => clashes(name, everyName)),
    advice,
  ).toEqual([]);
});

test("no internal name is left in the build as a property, or as a string that could look one up", () => {
  const withoutComments = (code: string) => transformSync(code, { minifyWhitespace: true }).code;
  const left = find(built, "dist/**/*.js", `"${NAME}"|(?<=[\\w)\\]?])\\.${NAME}\\b(?![-.]js)`, withoutComments);
  // The console's page is a bundle of its own, held as text, and Rapier's glue is copied as it is.
  expect(left.filter((found) => !found.includes("generated"))).toEqual([]);
});

test("no internal name is public, a key of the HTTP API, or a key of a stored type", () => {
  const member = `^\\s*(readonly )?${NAME}\\??[:(<].*;$`;
  // A table's field carries its columns in its type alone.
  expect(find(ROOT, "api/edgetick*.txt", member)).toEqual([`${join("api", "edgetick.txt")}: columns: Columns;`]);
  expect(find(ROOT, "src/{http,admin}/**/*openapi*.ts", `\\b${NAME}\\\\?":`)).toEqual([]);
  expect(find(ROOT, "src/**/{stored*,v1-types,anchor-messages}.ts", member)).toEqual([]);
});

test("no internal name is one that the Rapier binding could use on Rapier or on its loaders", () => {
  const withoutComments = (code: string) => code.replace(/\/\*[^]*?\*\/|\/\/.*/g, "");
  const word = `\\b${NAME}\\b`;
  expect(find(ROOT, "node_modules/@dimforge/rapier*-deterministic/**/*.d.ts", word, withoutComments)).toEqual([]);
  expect(find(ROOT, "src/rapier/builds/build.d.ts", word, withoutComments)).toEqual([]);
  for (const path of globSync("src/rapier/builds/**/*.js", { cwd: ROOT }))
    expect(readFileSync(join(built, "dist", path)).equals(readFileSync(join(ROOT, path))), path).toBe(true);
});

test("the build sends and stores the same bytes as the sources, in every mode", async () => {
  const outfile = join(built, "scenario.js");
  const inBuild = ({ path, resolveDir }) => ({
    path: join(built, "dist", relative(ROOT, join(resolveDir, path)).replace(/ts$/, "js")),
  });
  await build({
    entryPoints: [join(ROOT, "test/release/scenario.ts")],
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
    alias: { edgetick: join(built, "dist/src/index.js") },
    plugins: [{ name: "built", setup: ({ onResolve }) => onResolve({ filter: /\/src\/.*\.ts$/ }, inBuild) }],
  });
  expect(readFileSync(outfile, "utf8")).not.toContain(".handOut(");
  const shortened = await import(pathToFileURL(outfile).href);
  for (const scenario of SCENARIOS.filter(({ seed }) => seed === 1)) {
    const [actual, expected] = [await shortened.playScenario(scenario), await playScenario(scenario)];
    expect(actual.lines, scenario.variant).toEqual(expected.lines);
    expect(actual.replay, scenario.variant).toEqual(expected.replay);
  }
});
